// A proxy that answers in the project's place costs a volunteer time, and never work.
#include "core/base/version.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/network/certificates.h"
#include "tests/support/network/front_proxy.h"
#include "tests/support/network/transfers.h"

using namespace lullwork;

namespace {

// Returns "PUT /v1/uploads" for "PUT /v1/uploads/3fa9...".
std::string route_of(const ProxiedRequest& request) {
  return request.method + " " + request.target.substr(0, request.target.find('/', std::string_view("/v1/").size()));
}

Invite through(const FrontProxy& proxy, Invite invite) {
  invite.origin = proxy.origin();
  return invite;
}

}  // namespace

class TestProxies : public QObject {
  Q_OBJECT

  ScratchFolder scratch_;
  CertificateFiles certificate_{scratch_.path() / "chain.pem", scratch_.path() / "key.pem"};

 private slots:
  void initTestCase() { make_trusted_certificate(certificate_, "IP:127.0.0.1"); }

  void a_proxys_page_on_any_route_costs_no_unit_data() {
    QTest::addColumn<int>("status");
    for (const int status : {200, 403, 404, 413}) QTest::newRow(std::to_string(status).c_str()) << status;
  }
  void a_proxys_page_on_any_route_costs_no_unit() {
    QFETCH(const int, status);
    TestProject project(1);
    project.serve();
    std::set<std::string> routes;
    std::set<std::string> agents;
    {
      const FrontProxy proxy(certificate_, project.invite().origin, [&](const ProxiedRequest& request) {
        agents.insert(request.user_agent);
        return routes.insert(route_of(request)).second ? std::optional(ProxyPage{status}) : std::nullopt;
      });
      QVERIFY(donate(project.volunteer(), through(proxy, project.invite()), {}));
    }
    for (const char* route :
         {"GET /v1/manifest", "POST /v1/lease", "GET /v1/blobs", "POST /v1/result", "PUT /v1/uploads"})
      QVERIFY2(routes.contains(route), route);
    QCOMPARE(agents, std::set{"lullwork/" + this_version()});
    const History history(Home(project.volunteer().home).history_file());
    QCOMPARE(history.count(), 1);
    QCOMPARE(history.earned_tokens(), TestProject::round_tokens);
  }

  void only_the_projects_judgement_of_a_result_rejects_it() {
    const Transfers transfers;
    const auto deliver_past = [&](const std::string& route, const ProxyPage& page) {
      const FrontProxy proxy(certificate_, transfers.project.invite().origin, [&](const ProxiedRequest& request) {
        return route_of(request).starts_with(route) ? std::optional(page) : std::nullopt;
      });
      ProjectClient(through(proxy, transfers.project.invite()), curl_transport)
          .deliver(transfers.volunteer, transfers.result, transfers.cache, {});
    };
    const auto from_a_server = [](RefusalCode kind) {
      return ProxyPage{http_status_of(kind), encode_refusal({kind, "No."}), "application/json"};
    };
    // The pages are another service's JSON, a page longer than any refusal, and another project's server.
    for (const ProxyPage& page :
         {ProxyPage{404, R"({"error": "not_found", "reason": "missing"})"}, ProxyPage{200, R"({"ok": true})"},
          ProxyPage{403, std::string(200'000, 'x')}, ProxyPage{302}, from_a_server(RefusalCode::wrong_project)})
      QVERIFY_THROWS_EXCEPTION(NetworkError, deliver_past("POST", page));
    // The server itself sends these refusals when a proxy rewrites every path or drops the Content-Range.
    QVERIFY_THROWS_EXCEPTION(NetworkError, deliver_past("", from_a_server(RefusalCode::not_found)));
    QVERIFY_THROWS_EXCEPTION(NetworkError, deliver_past("PUT", from_a_server(RefusalCode::misshapen)));
    QVERIFY_THROWS_EXCEPTION(NetworkError, deliver_past("PUT", ProxyPage{413}));
    QVERIFY_THROWS_EXCEPTION(Refusal, deliver_past("POST", from_a_server(RefusalCode::not_found)));
    QVERIFY_THROWS_EXCEPTION(Refusal, deliver_past("POST", from_a_server(RefusalCode::already_settled)));
  }

  void an_upload_shrinks_its_chunks_until_the_proxy_takes_them() {
    const Transfers transfers;
    std::atomic<int> refused = 0;
    const FrontProxy proxy(certificate_, transfers.project.invite().origin, [&](const ProxiedRequest& request) {
      if (request.body_bytes <= transfers.delta.bytes / 3) return std::optional<ProxyPage>();
      ++refused;
      return std::optional(ProxyPage{413});
    });
    ProjectClient client(through(proxy, transfers.project.invite()), curl_transport);
    QCOMPARE(client.deliver(transfers.volunteer, transfers.result, transfers.cache, {}).receipt.credit,
             CreditState::earned);
    QCOMPARE(refused.load(), 2);
    QCOMPARE(transfers.project.status().bytes_up, transfers.delta.bytes);
  }

  void a_page_does_not_overwrite_half_a_download() {
    const Transfers transfers;
    const FrontProxy proxy(certificate_, transfers.project.invite().origin,
                           [](const ProxiedRequest&) { return ProxyPage{200}; });
    const Path partial = transfers.cache.incoming_folder() / (transfers.snapshot.hash.hex() + ".part");
    write_file(partial, "The first bytes");
    ProjectClient client(through(proxy, transfers.project.invite()), curl_transport);
    QVERIFY_THROWS_EXCEPTION(NetworkError, client.download(transfers.snapshot, transfers.cache, {}));
    QCOMPARE(read_file(partial), "The first bytes");
    // The secret is forgotten once it has been redeemed.
    QVERIFY_THROWS_EXCEPTION(NetworkError, client.redeem(transfers.volunteer, std::string(32, 'a')));
  }
};

QTEST_GUILESS_MAIN(TestProxies)
#include "test_proxies.moc"
