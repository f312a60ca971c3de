// Who gets a seat, who waits for one, and what an overloaded server does.
#include <future>
#include <latch>

#include "core/crypto/certificate.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

DeviceKey device(int number) { return {std::to_string(number), "cpu"}; }

}  // namespace

class TestSeats : public QObject {
  Q_OBJECT

 private slots:
  void seats_last_many_rounds_and_a_few_rotate_in_the_order_of_the_line() {
    Seating seating({.seats = 8, .rounds = 4});
    std::set<int> seated;
    std::vector<int> arrivals;
    for (int64_t round = 0; round < 12; ++round) {
      const size_t arrived_before = arrivals.size();
      // Twice, since a seat is left only when its holder asks.
      for (int ask = 0; ask < 2 * 30; ++ask) {
        const int number = ask % 30;
        if (seating.ask(device(number), round, 0) > 0) {
          seated.erase(number);
        } else if (seated.insert(number).second) {
          arrivals.push_back(number);
        }
        seating.pass_time({}, 0);
        QVERIFY(seated.size() <= 8);
      }
      QCOMPARE(arrivals.size() - arrived_before, round == 0 ? 8U : round < 4 ? 0U : 2U);
    }
    QVERIFY(std::ranges::is_sorted(arrivals));
  }

  void the_silent_lose_their_seat_and_cannot_hold_up_the_line() {
    Seating seating({.seats = 2});
    for (int number = 0; number < 5; ++number) QCOMPARE(seating.ask(device(number), 0, 0), std::max(0, number - 1));
    QVERIFY(seating.seconds_between_asks(2) < seating.seconds_between_asks(3));
    seating.pass_time({device(0)}, 100);
    QCOMPARE(seating.ask(device(4), 0, 101), 3);
    QCOMPARE(seating.ask(device(4), 0, 120), 0);
    QCOMPARE(seating.ask(device(0), 0, 120), 0);
    QVERIFY(seating.ask(device(1), 0, 120) > 0);
  }

  void a_seat_outlasts_a_restart_of_the_server() {
    TestProject project(2, {{"server.seats", "1"}, {"volunteers", "4"}});
    project.serve();
    const SigningKey first = SigningKey::generate();
    const auto lease = [&](const SigningKey& who) {
      return ProjectClient(project.invite(), curl_transport).lease(who, {"cpu", 1000});
    };
    QVERIFY(lease(first).unit);
    project.stop_serving();
    project.serve();
    QVERIFY(lease(SigningKey::generate()).ask_again_seconds > 0);
    QVERIFY(lease(first).unit);
  }

  void a_volunteer_in_line_is_told_so_and_downloads_nothing() {
    TestProject project(2, {{"server.seats", "1"}, {"volunteers", "4"}});
    project.serve();
    ProjectClient holder(project.invite(), curl_transport);
    const SigningKey key = SigningKey::generate();
    QVERIFY(holder.lease(key, {"cpu", 1000}).unit);
    Volunteer waiting(project.volunteer());
    waiting.join(project.invite());
    QTRY_VERIFY_WITH_TIMEOUT(waiting.view().sentence.find("number 1 in line") != std::string::npos, 60'000);
    QCOMPARE(project.status().bytes_down, 0);
    holder.release(key, {"cpu"});
    QTRY_VERIFY_WITH_TIMEOUT(project.status().finished(), 60'000);
  }

  void an_overloaded_server_sheds_with_retry_after_and_keeps_what_is_vital() {
    constexpr int requests = 300;
    const SigningKey key = SigningKey::generate();
    std::latch unblocked(1);
    std::atomic<int> arrived = 0;
    const HttpServer server("127.0.0.1", 0, std::make_shared<ServerCertificates>(key, std::nullopt, log_nowhere),
                            {.handle =
                                 [&](const HttpRequest& request, const std::shared_ptr<Reply>& reply) {
                                   if (request.path == "/ordinary") unblocked.wait();
                                   reply->send({});
                                 },
                             .lane_of =
                                 [&](const HttpRequest& request) {
                                   ++arrived;
                                   return request.path == "/ordinary" ? Lane::ordinary : Lane::slow;
                                 }});
    const auto get = [&](const std::string& path) {
      return curl_transport(tls_pin(key.public_key()))
          ->send({.url = formatted("https://127.0.0.1:{}{}", server.port(), path)}, {});
    };
    std::vector<std::future<HttpAnswer>> answers(requests);
    for (auto& answer : answers) answer = std::async(std::launch::async, get, "/ordinary");
    const bool all_arrived = QTest::qWaitFor([&] { return arrived == requests; }, 60'000);
    const int vital = get("/result").status;
    unblocked.count_down();
    QVERIFY(all_arrived);
    QCOMPARE(vital, 200);
    std::set<int64_t> waits;
    int answered = 0;
    for (auto& pending : answers) {
      const HttpAnswer answer = pending.get();
      answered += answer.status == 200 ? 1 : 0;
      if (answer.status != 200) waits.insert(answer.status == 503 ? answer.retry_after_seconds : 0);
    }
    QVERIFY(answered > 0 && waits.size() > 1 && *waits.begin() >= 10);
    QCOMPARE(get("/ordinary").status, 200);
  }
};

QTEST_GUILESS_MAIN(TestSeats)
#include "test_seats.moc"
