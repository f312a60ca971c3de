// These tests check that a real server withstands replayed requests, and too many requests or connections.
#include <QNetworkProxy>
#include <QTcpSocket>
#include <future>
#include <latch>
#include <list>

#include "core/net/url.h"
#include "core/server/refusal_responses.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/raw_posts.h"
#include "tests/support/network/tampering.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string outcome_of(const TransportResponse& response) {
  return response.status == 200 ? "ok" : decode_refusal(response.status, response.body).code_name();
}

// A Recorder keeps every POST that its clients send, so that a test can replay them.
struct Recorder {
  ProjectClient client(const Invite& invite) {
    return {invite,
            tampered(curl_transport, [this, invite](const TransportRequest& request, TransportResponse& response) {
              if (request.method == "POST") posts.emplace_back(request.url.substr(invite.origin.size()), request.json);
              last = response;
            })};
  }

  std::vector<std::pair<std::string, std::string>> posts;
  TransportResponse last;
};

// Returns the responses to 200 requests for /healthz, sent on as few connections as the server allows.
std::string responses_to_many(const std::string& origin, const Words& headers) {
  Words arguments = {"-q", "-ski", "--noproxy", "*", "--max-time", "60", origin + "/healthz?[1-200]"};
  for (const std::string& header : headers) arguments.insert(arguments.end(), {"-H", "X-Forwarded-For: " + header});
  return Running("curl", arguments).finish().out;
}

}  // namespace

class TestReplaysAndFloods : public QObject {
  Q_OBJECT

 private slots:
  void captured_requests_do_nothing_even_after_a_restart() {
    TestProject project(2);
    project.serve();
    const SigningKey volunteer = SigningKey::generate();
    Recorder recorder;
    ProjectClient client = recorder.client(project.invite());
    client.send_profile(volunteer, {"Zoë"});
    client.lease(volunteer, {"cpu", 1000});
    client.release(volunteer, {"cpu"});
    const Unit unit = client.lease(volunteer, {"cpu", 1000}).unit.value_or(Unit{});
    QVERIFY(client.report(volunteer, {unit.id, 1}));
    const auto captured = recorder.posts;
    for (int start = 0; start < 2; ++start) {
      for (const auto& [route, body] : captured)
        QCOMPARE(outcome_of(post_raw(project.invite(), route, body)), "stale_stamp");
      QVERIFY(client.report(volunteer, {unit.id, 2}));
      project.stop_serving();
      project.serve();
    }
  }

  void a_nonce_fits_one_message_of_one_volunteer() {
    TestProject project(1);
    project.serve();
    const Invite& invite = project.invite();
    const SigningKey volunteer = SigningKey::generate();
    const std::string release = sign(volunteer, invite.project_key, Release{"cpu"});
    QCOMPARE(outcome_of(post_with_nonce(invite, "/v1/release", SigningKey::generate(), release)), "bad_signature");
    const std::string other =
        with_requested_nonce(invite, volunteer, sign(volunteer, invite.project_key, Release{"gpu"}));
    const std::string moved = release.substr(0, release.size() - 1) + other.substr(other.find(",\"stamp\""));
    QCOMPARE(outcome_of(post_raw(invite, "/v1/release", moved)), "bad_signature");
    QCOMPARE(outcome_of(post_raw(invite, "/v1/release", other)), "ok");
  }

  void a_key_over_its_limit_is_told_to_wait_and_does() {
    TestProject project(1, {{"server.requests_per_key", "1"}});
    project.serve();
    const SigningKey volunteer = SigningKey::generate();
    Recorder recorder;
    ProjectClient client = recorder.client(project.invite());
    client.send_profile(volunteer, {"Zoë"});
    const auto [route, body] = recorder.posts.back();
    for (int replay = 0; replay < 30; ++replay) post_raw(project.invite(), route, body);
    client.send_profile(volunteer, {"Zoë"});

    VERIFY_FAILS(for (int i = 0; i < 1000; ++i) client.send_profile(volunteer, {"Zoë"}), "from this volunteer");
    QVERIFY(recorder.last.status == 429 && recorder.last.retry_after_seconds == 1);
    ProjectClient(project.invite(), curl_transport).send_profile(SigningKey::generate(), {"Another"});
    QVERIFY(QTest::qWaitFor([&] { return error_of([&] { client.send_profile(volunteer, {"Zoë"}); }) == "(no error)"; },
                            60'000));
  }

  void a_client_sends_nothing_until_retry_after_has_passed() {
    TestProject project(1);
    project.serve();
    int calls = 0;
    ProjectClient client(project.invite(),
                         tampered(curl_transport, [&](const TransportRequest&, TransportResponse& response) {
                           ++calls;
                           response = {.status = 429, .retry_after_seconds = 500};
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
    const uint16_t port = Url(project.invite().origin).port().value_or(0);
    std::list<QTcpSocket> silent(3100);
    for (QTcpSocket& socket : silent) {
      socket.setProxy(QNetworkProxy::NoProxy);
      socket.connectToHost(QHostAddress::LocalHost, port);
      QVERIFY(socket.waitForConnected());
    }
    // The request is answered while the latest sockets are still open, so it did not wait for them to time out.
    QCOMPARE(ProjectClient(project.invite(), curl_transport).manifest().name, "Test project");
    QVERIFY(silent.front().waitForDisconnected());
    QVERIFY(!std::next(silent.begin(), 2000)->waitForDisconnected(10));
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
  }

  void an_overloaded_server_sheds_with_retry_after_and_serves_what_is_essential() {
    constexpr int requests = 300;
    const SigningKey key = SigningKey::generate();
    std::latch unblocked(1);
    std::atomic<int> arrived = 0;
    const HttpServer server("127.0.0.1", 0, std::make_shared<ServerCertificates>(key, std::nullopt, log_nowhere),
                            {.handle =
                                 [&](const HttpRequest& request, const std::shared_ptr<Reply>& reply) {
                                   if (request.path == "/sheddable") unblocked.wait();
                                   reply->send({});
                                 },
                             .classify =
                                 [&](const HttpRequest& request) {
                                   ++arrived;
                                   return request.path == "/sheddable" ? RequestClass::sheddable : RequestClass::slow;
                                 },
                             .error_response = refusal_response});
    const auto get = [&](const std::string& path) {
      return curl_transport(tls_pin(key.public_key()))
          ->send({.url = formatted("https://127.0.0.1:{}{}", server.port(), path)}, {});
    };
    std::vector<std::future<TransportResponse>> responses(requests);
    for (auto& response : responses) response = std::async(std::launch::async, get, "/sheddable");
    const bool all_arrived = QTest::qWaitFor([&] { return arrived == requests; }, 60'000);
    const int essential_status = get("/result").status;
    unblocked.count_down();
    QVERIFY(all_arrived);
    QCOMPARE(essential_status, 200);
    std::set<int64_t> waits;
    int answered = 0;
    for (auto& pending : responses) {
      const TransportResponse response = pending.get();
      answered += response.status == 200 ? 1 : 0;
      if (response.status != 200) waits.insert(response.status == 503 ? response.retry_after_seconds : 0);
    }
    QVERIFY(answered > 0 && waits.size() > 1 && *waits.begin() >= 10);
    QCOMPARE(get("/sheddable").status, 200);
  }

  void only_behind_a_proxy_does_the_last_forwarded_address_count() {
    const TestProject project(1, {{"server.requests_per_address", "1"}});
    const auto responses = [&](bool plain_http, const Words& headers) {
      const Service service(project.folder().setup(log_nowhere), {.trainer = {.threads = 1}, .plain_http = plain_http});
      return responses_to_many(formatted("http{}://127.0.0.1:{}", plain_http ? "" : "s", service.port()), headers);
    };
    const std::string limited = responses(true, {"127.0.0.1", "127.0.0.1, 203.0.113.7"});
    VERIFY_CONTAINS(limited, "429 Too Many Requests");
    VERIFY_CONTAINS(limited, "Retry-After: 1\r\n");
    for (const std::string& free : {responses(true, {}), responses(false, {"203.0.113.7"})})
      QCOMPARE(QString(free.c_str()).count("200 OK"), 200);
  }
};

QTEST_GUILESS_MAIN(TestReplaysAndFloods)
#include "test_replays_and_floods.moc"
