// These tests check the proxy, the upload limit and the count of bytes against the real server.
#include "core/net/network_access.h"
#include "tests/support/checks.h"
#include "tests/support/network/small_proxy.h"
#include "tests/support/network/transfers.h"

using namespace lullwork;

namespace {

// A RunningUpload sends a result to the server on a thread of its own.
struct RunningUpload {
  RunningUpload(Transfers& transfers, const SigningKey& who, const std::string& result)
      : thread([&, who, result](const std::stop_token& stop) {
          outcome = error_of([&] {
            transfers.client(stop).deliver(who, result, transfers.cache, [&](int64_t bytes) { sent = bytes; });
          });
          ended = true;
        }) {}

  std::atomic<int64_t> sent = 0;
  std::atomic<bool> ended = false;
  std::string outcome;
  std::jthread thread;
};

}  // namespace

class TestNetworkAccess : public QObject {
  Q_OBJECT

 private slots:
  void calls_go_through_the_proxy_that_is_set_now() {
    Transfers transfers;
    const SmallProxy http(transfers.port(), "zoe:p@ss");
    const SmallProxy socks(transfers.port());
    ProjectClient client = transfers.distant_client();
    transfers.link.configure({.proxy = "http://zoe:p%40ss@" + http.address()});
    client.download(transfers.snapshot, transfers.cache, {});
    transfers.link.configure({.proxy = "socks5://" + socks.address()});
    QCOMPARE(client.deliver(transfers.volunteer, transfers.result, transfers.cache, {}).receipt.credit,
             CreditState::earned);
    QCOMPARE(joined(http.hosts(), " "), "project.test");
    QCOMPARE(joined(socks.hosts(), " "), "project.test");
    QCOMPARE_GT(socks.bytes_up, transfers.delta.bytes);
  }

  void loopback_is_never_proxied() {
    Transfers transfers;
    const SmallProxy proxy(transfers.port());
    transfers.link.configure({.proxy = "http://" + proxy.address()});
    QCOMPARE(transfers.client().manifest().name, "Test project");
    QVERIFY(proxy.hosts().empty());
  }

  void no_error_shows_a_password() {
    Transfers transfers;
    const SmallProxy proxy(transfers.port(), "zoe:right");
    const auto error_with = [&](const std::string& setting) {
      transfers.link.configure({.proxy = setting});
      const std::string error = error_of([&] { transfers.distant_client().manifest(); });
      return error.find("2468") == std::string::npos ? error : "(the password)";
    };
    VERIFY_CONTAINS(error_with("http://zoe:2468x@" + proxy.address()), "The proxy wants another user name or password");
    VERIFY_CONTAINS(error_with("ftp://zoe:2468x@" + proxy.address()), "begins with http://, https:// or socks5://");
    VERIFY_CONTAINS(error_with("zoe:2468x@" + proxy.address()), "begins with http://");
    for (const std::string password : {"2468/x", "2468#x", "2468?x", "2468 x"})
      VERIFY_CONTAINS(error_with("http://localhost:" + password + "@" + proxy.address()), "In a password, write");
    VERIFY_FAILS(validate_proxy("http://"), "has the form");
    VERIFY_FAILS(validate_proxy("http://proxy.test:70000"), "has the form");
  }

  void the_count_matches_the_wire_even_when_a_transfer_breaks_off() {
    Transfers transfers;
    SmallProxy proxy(transfers.port());
    transfers.link.configure({.proxy = "http://" + proxy.address()});
    ProjectClient client = transfers.distant_client();
    client.deliver(transfers.volunteer, transfers.result, transfers.cache, {});
    proxy.bytes_until_drop = 1'000'000;
    VERIFY_FAILS(client.download(transfers.snapshot, transfers.cache, {}), "through the proxy " + proxy.address());
    // The count lacks only the tags that seal TLS records.
    const BytesMoved moved = transfers.link.take_bytes_moved();
    QCOMPARE_GT(moved.up, transfers.delta.bytes + (2 * std::ssize(transfers.result)));
    QCOMPARE_LT(std::abs(moved.up - proxy.bytes_up), proxy.bytes_up / 100);
    QCOMPARE_LT(std::abs(moved.down - proxy.bytes_down), proxy.bytes_down / 100);
    QCOMPARE(transfers.link.take_bytes_moved().down, 0);
  }

  void uploads_share_one_limit() {
    Transfers transfers;
    const SigningKey other = SigningKey::generate();
    const std::string second_result = transfers.finish_a_unit(other);
    // The two uploads together then need two seconds.
    transfers.link.configure({.upload_bytes_per_second = transfers.delta.bytes});
    const Stopwatch both;
    const RunningUpload first(transfers, transfers.volunteer, transfers.result);
    const RunningUpload second(transfers, other, second_result);
    QTRY_VERIFY_WITH_TIMEOUT(first.ended && second.ended, 60'000);
    QCOMPARE_GT(both.seconds(), 1.9);
    QCOMPARE(transfers.project.status().accepted, 2);
  }

  // At this limit, each upload would take hours.
  void a_low_limit_holds_up_no_message_no_stop_and_no_new_limit() {
    Transfers transfers;
    const SigningKey other = SigningKey::generate();
    const std::string second_result = transfers.finish_a_unit(other);
    transfers.link.configure({.upload_bytes_per_second = 20});
    RunningUpload stopped(transfers, other, second_result);
    const RunningUpload freed(transfers, transfers.volunteer, transfers.result);
    QTRY_VERIFY_WITH_TIMEOUT(stopped.sent > 2 && freed.sent > 2, 60'000);
    for (int beat = 1; beat <= 50; ++beat) QVERIFY(transfers.client().report(transfers.volunteer, {1, beat}));
    stopped.thread = {};
    QCOMPARE(stopped.outcome, "Stopped on request.");
    QVERIFY(!freed.ended);
    transfers.link.configure({});
    QTRY_VERIFY_WITH_TIMEOUT(freed.ended, 60'000);
    QCOMPARE(transfers.project.status().accepted, 1);
  }

  void waiting_for_the_limit_is_not_silence() {
    Transfers transfers;
    const Invite& invite = transfers.project.invite();
    const std::unique_ptr<Transport> transport = transfers.link.transports()(tls_pin(invite.project_key));
    transport->send({.url = invite.origin + "/v1/manifest"}, {});
    transfers.link.configure({.upload_bytes_per_second = 1});
    const TransportRequest request{.method = "PUT",
                                   .url = invite.origin + transfers.announce().uploads.at("delta"),
                                   .upload_from = transfers.cache.path_of(transfers.delta.hash),
                                   .idle_timeout_seconds = 0.8,
                                   .on_progress = [&](int64_t sent) {
                                     if (sent == 2) throw Error("Two bytes went.");
                                   }};
    VERIFY_FAILS(transport->send(request, {}), "Two bytes went.");
  }
};

QTEST_GUILESS_MAIN(TestNetworkAccess)
#include "test_network_access.moc"
