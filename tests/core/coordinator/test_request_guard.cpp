// Replayed requests, and too many requests or connections.
#include <QNetworkProxy>
#include <QTcpSocket>
#include <QUrl>

#include "core/http/connection_table.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/stamping.h"
#include "tests/support/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string ticket_of(NonceGate& gate, double now) {
  try {
    gate.pass({}, now);
  } catch (const Refusal& refusal) {
    return refusal.ticket;
  }
  return "";
}

bool passes(NonceGate& gate, const std::string& ticket, int nonce, double now) {
  return error_of([&] { gate.pass({"key", ticket, std::to_string(nonce)}, now); }) == "(no error)";
}

std::string verdict(const HttpAnswer& answer) {
  return answer.status == 200 ? "ok" : decode_refusal(answer.status, answer.body).code();
}

// Keeps every POST that passes, as an eavesdropper would.
struct Tap {
  ProjectClient client(const Invite& invite) {
    return {invite, tampered(curl_transport, [this, invite](const HttpCall& call, HttpAnswer& answer) {
              if (call.method == "POST") heard.emplace_back(call.url.substr(invite.origin.size()), call.json);
              last = answer;
            })};
  }

  std::vector<std::pair<std::string, std::string>> heard;
  HttpAnswer last;
};

// Of 200 requests for the server's health, on as few connections as it allows.
std::string answers_to_many(const std::string& origin, const Words& headers) {
  Words arguments = {"-q", "-ski", "--noproxy", "*", "--max-time", "60", origin + "/healthz?[1-200]"};
  for (const std::string& header : headers) arguments.insert(arguments.end(), {"-H", "X-Forwarded-For: " + header});
  return Running("curl", arguments).finish().out;
}

}  // namespace

class TestRequestGuard : public QObject {
  Q_OBJECT

 private slots:
  void captured_requests_do_nothing_even_after_a_restart() {
    TestProject project(2);
    project.serve();
    const SigningKey who = SigningKey::generate();
    Tap tap;
    ProjectClient client = tap.client(project.invite());
    client.introduce(who, {"Zoë"});
    client.lease(who, {"cpu", 1000});
    client.release(who, {"cpu"});
    const Unit unit = client.lease(who, {"cpu", 1000}).unit.value_or(Unit{});
    QVERIFY(client.report(who, {unit.id, 1}));
    const auto captured = tap.heard;
    for (int start = 0; start < 2; ++start) {
      for (const auto& [route, body] : captured)
        QCOMPARE(verdict(post_raw(project.invite(), route, body)), "stale_stamp");
      QVERIFY(client.report(who, {unit.id, 2}));
      project.stop_serving();
      project.serve();
    }
  }

  void a_stamp_fits_one_message_of_one_volunteer() {
    TestProject project(1);
    project.serve();
    const Invite& invite = project.invite();
    const SigningKey who = SigningKey::generate();
    const std::string release = sign(who, invite.project_key, Release{"cpu"});
    QCOMPARE(verdict(post_stamped(invite, "/v1/release", SigningKey::generate(), release)), "bad_signature");
    const std::string other = with_stamp(invite, who, sign(who, invite.project_key, Release{"gpu"}));
    const std::string moved = release.substr(0, release.size() - 1) + other.substr(other.find(",\"stamp\""));
    QCOMPARE(verdict(post_raw(invite, "/v1/release", moved)), "bad_signature");
    QCOMPARE(verdict(post_raw(invite, "/v1/release", other)), "ok");
  }

  void a_ticket_lasts_two_turns_at_most() {
    NonceGate gate(100);
    const std::string first = ticket_of(gate, 0);
    QVERIFY(passes(gate, first, 1, 50) && !passes(gate, first, 1, 50));
    QVERIFY(passes(gate, first, 2, 190) && !passes(gate, first, 1, 190));
    const std::string second = ticket_of(gate, 190);
    QVERIFY(!passes(gate, first, 3, 200) && passes(gate, second, 3, 200));
    const std::string third = ticket_of(gate, 200);
    QVERIFY(!passes(gate, third, 4, 1000));
  }

  void a_flood_of_stamps_ends_tickets_and_forgets_none_that_is_good() {
    NonceGate gate(100, 3);
    std::vector<std::string> tickets;
    for (int nonce = 0; nonce < 10; ++nonce) QVERIFY(passes(gate, tickets.emplace_back(ticket_of(gate, 0)), nonce, 0));
    for (int nonce = 0; nonce < 10; ++nonce) QVERIFY(!passes(gate, tickets.at(nonce), nonce, 0));
    QCOMPARE(std::set(tickets.begin(), tickets.end()).size(), 4U);
  }

  void the_limiter_allows_a_burst_and_then_the_rate() {
    RateLimiter limiter(2, 100);
    for (int act = 0; act < 20; ++act) QCOMPARE(limiter.charge("ann", 0), 0.0);
    QCOMPARE(limiter.charge("ann", 0), 0.5);
    QCOMPARE(limiter.charge("ben", 0), 0.0);
    QCOMPARE(limiter.charge("ann", 0.5), 0.0);
    // A crowd of new names neither fills the memory nor frees one who keeps asking.
    for (int name = 0; name < 1000; ++name) {
      limiter.charge(std::to_string(name), 0.5);
      QCOMPARE(limiter.charge("ann", 0.5), 0.5);
    }
    QCOMPARE(limiter.callers(), 100U);
  }

  void the_defaults_leave_two_devices_at_ten_units_a_second_alone() {
    RateLimiter keys(RequestLimits().per_key);
    RateLimiter addresses(RequestLimits().per_address);
    for (int unit = 0; unit < 2000; ++unit) {
      for (int request = 0; request < 4; ++request) QCOMPARE(keys.charge("key", unit / 20.0), 0.0);
      for (int request = 0; request < 12; ++request) QCOMPARE(addresses.charge("home", unit / 20.0), 0.0);
    }
  }

  void a_key_over_its_limit_is_told_to_wait_and_does() {
    TestProject project(1, {{"server.requests_per_key", "1"}});
    project.serve();
    const SigningKey who = SigningKey::generate();
    Tap tap;
    ProjectClient client = tap.client(project.invite());
    client.introduce(who, {"Zoë"});
    const auto [route, body] = tap.heard.back();
    for (int replay = 0; replay < 30; ++replay) post_raw(project.invite(), route, body);
    client.introduce(who, {"Zoë"});

    VERIFY_FAILS(for (int act = 0; act < 1000; ++act) client.introduce(who, {"Zoë"}), "from this volunteer");
    QVERIFY(tap.last.status == 429 && tap.last.retry_after_seconds == 1);
    ProjectClient(project.invite(), curl_transport).introduce(SigningKey::generate(), {"Another"});
    QVERIFY(QTest::qWaitFor([&] { return error_of([&] { client.introduce(who, {"Zoë"}); }) == "(no error)"; }, 60'000));
  }

  void a_client_sends_nothing_until_retry_after_has_passed() {
    TestProject project(1);
    project.serve();
    int calls = 0;
    ProjectClient client(project.invite(), tampered(curl_transport, [&](const HttpCall&, HttpAnswer& answer) {
                           ++calls;
                           answer = {.status = 429, .retry_after_seconds = 500};
                         }));
    VERIFY_FAILS(client.status(), "not available");
    VERIFY_FAILS(client.lease(SigningKey::generate(), {"cpu", 1000}), "has asked for a pause");
    QCOMPARE(calls, 1);
  }

  void a_volunteer_that_is_held_back_still_finishes() {
    TestProject project(4, {{"server.requests_per_key", "1"}});
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    QCOMPARE(project.status().accepted, 4);
  }

  void silent_connections_make_way_for_a_volunteer() {
    TestProject project(1);
    project.serve();
    const auto port = static_cast<uint16_t>(QUrl(project.invite().origin.c_str()).port());
    std::list<QTcpSocket> silent(3100);
    for (QTcpSocket& socket : silent) {
      socket.setProxy(QNetworkProxy::NoProxy);
      socket.connectToHost(QHostAddress::LocalHost, port);
      QVERIFY(socket.waitForConnected());
    }
    // The request is answered while the latest of them are still open, and so not because they have all timed out.
    QCOMPARE(ProjectClient(project.invite(), curl_transport).manifest().name, "Test project");
    QVERIFY(silent.front().waitForDisconnected());
    QVERIFY(!std::next(silent.begin(), 2000)->waitForDisconnected(10));
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
  }

  void slow_transfers_leave_room_and_a_request_in_hand_is_never_shed() {
    ConnectionTable table;
    std::vector<int> closed;
    std::list<ConnectionTable::Entry> entries;
    entries.emplace_back(table, [&] { closed.push_back(-1); }).enter(ConnectionPhase::handled);
    ConnectionTable::Entry& moving = entries.emplace_back(table, [&] { closed.push_back(-2); });
    for (int number = 0; number < 3100; ++number) {
      entries.emplace_back(table, [&, number] { closed.push_back(number); }).enter(ConnectionPhase::transferring);
      moving.enter(ConnectionPhase::transferring);
    }
    QVERIFY(!table.is_full());
    QVERIFY(closed.front() == 0 && std::ranges::is_sorted(closed));
  }

  void addresses_count_by_home() {
    QCOMPARE(address_group("2001:db8:1:2::1"), address_group("[2001:DB8:1:2:ffff::9]:443"));
    QCOMPARE_NE(address_group("2001:db8:1:2::1"), address_group("2001:db8:1:3::1"));
    QCOMPARE(address_group("::ffff:203.0.113.7"), address_group("203.0.113.7:80"));
    QCOMPARE_NE(address_group("::ffff:203.0.113.7"), address_group("::ffff:203.0.113.8"));
    for (const char* const own : {"127.0.0.1", "::1", "::ffff:127.0.0.1"}) QCOMPARE(address_group(own), "");
    QCOMPARE(address_group("no address"), "unknown");
    RequestGuard guard({.per_address = 1}, false);
    VERIFY_FAILS(for (int act = 0; act < 1000; ++act) guard.admit_address("203.0.113.7", "127.0.0.1"), "this address");
  }

  void only_behind_a_proxy_does_the_last_forwarded_address_count() {
    const TestProject project(1, {{"server.requests_per_address", "1"}});
    const auto answers = [&](bool plain_http, const Words& headers) {
      const Service service(project.folder().setup(log_nowhere), {.trainer = {.threads = 1}, .plain_http = plain_http});
      return answers_to_many(formatted("http{}://127.0.0.1:{}", plain_http ? "" : "s", service.port()), headers);
    };
    const std::string limited = answers(true, {"127.0.0.1", "127.0.0.1, 203.0.113.7"});
    VERIFY_CONTAINS(limited, "429 Too Many Requests");
    VERIFY_CONTAINS(limited, "Retry-After: 1\r\n");
    for (const std::string& free : {answers(true, {}), answers(false, {"203.0.113.7"})})
      QCOMPARE(QString(free.c_str()).count("200 OK"), 200);
  }
};

QTEST_GUILESS_MAIN(TestRequestGuard)
#include "test_request_guard.moc"
