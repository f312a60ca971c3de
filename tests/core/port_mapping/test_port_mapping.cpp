// These tests open ports in a real miniupnpd, on a network that exists only inside the test.
#include <QLineEdit>
#include <atomic>

#include "core/base/clock.h"
#include "core/base/process/this_process.h"
#include "core/port_mapping/port_mapper.h"
#include "tests/core/port_mapping/linux/home_network.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"
#include "tests/ui/host_steps.h"

using namespace lullwork;
using State = PortMappingStatus::State;

namespace {

constexpr int patience_ms = 15'000;
std::string why_there_is_no_network;

// This mapping lives for three seconds at a time, so that a test sees it renewed.
class ShortMapping {
 public:
  explicit ShortMapping(uint16_t port)
      : thread_([this, port](const std::stop_token& stop) {
          keep_port_mapped({port, 3}, stop, [this](const PortMappingStatus& status) {
            const std::scoped_lock lock(mutex_);
            reports_.push_back(
                formatted("{} {}:{}", name_of(status.state), status.external_address, status.external_port));
          });
        }) {}

  std::vector<std::string> reports() const {
    const std::scoped_lock lock(mutex_);
    return reports_;
  }
  std::string latest() const { return reports().empty() ? "" : reports().back(); }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> reports_;
  std::jthread thread_;
};

PortMappingStatus first_answer(const PortMapping& mapping) {
  std::ignore = QTest::qWaitFor([&] { return mapping.status().state != State::trying; }, patience_ms);
  return mapping.status();
}

}  // namespace

Q_DECLARE_METATYPE(RouterSetup)

class TestPortMapping : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    if (why_there_is_no_network.empty()) return require_display();
    if (qgetenv("CI") == "true") QFAIL(why_there_is_no_network.c_str());
    QSKIP(why_there_is_no_network.c_str());
  }

  void a_port_is_opened_renewed_and_closed_data() {
    QTest::addColumn<RouterSetup>("setup");
    QTest::newRow("PCP") << RouterSetup{.pcp = true};
    QTest::newRow("NAT-PMP") << RouterSetup{.nat_pmp = true};
    QTest::newRow("IGD 1") << RouterSetup{.upnp = 1};
    QTest::newRow("IGD 2") << RouterSetup{.upnp = 2};
  }

  void a_port_is_opened_renewed_and_closed() {
    QFETCH(const RouterSetup, setup);
    HomeNetwork network(setup);
    const TestProject project(1);
    const HostedProject host(project.folder(), {.server = {.host = "0.0.0.0", .port = 7355}}, log_nowhere);
    QCOMPARE(network.fetch_from_outside("https://11.0.0.2:7355/healthz"), "");

    auto mapping = std::make_unique<ShortMapping>(7355);
    QTRY_COMPARE_WITH_TIMEOUT(mapping->latest(), "open 11.0.0.2:7355", patience_ms);
    // The first lease has run out by the second renewal.
    QTRY_VERIFY_WITH_TIMEOUT(mapping->reports().size() >= 3, patience_ms);
    for (const std::string& report : mapping->reports()) QCOMPARE(report, "open 11.0.0.2:7355");
    QTRY_VERIFY(network.fetch_from_outside("https://11.0.0.2:7355/healthz").starts_with("ok"));

    network.restart_router("11.0.0.3");
    QTRY_COMPARE_WITH_TIMEOUT(mapping->latest(), "open 11.0.0.3:7355", patience_ms);
    QTRY_VERIFY(network.fetch_from_outside("https://11.0.0.3:7355/healthz").starts_with("ok"));
    QTRY_VERIFY(network.forwards(7355));

    mapping.reset();
    QVERIFY(!network.forwards(7355));
    QCOMPARE(network.fetch_from_outside("https://11.0.0.3:7355/healthz"), "");
  }

  void a_router_without_a_public_address_is_recognised_data() {
    QTest::addColumn<RouterSetup>("setup");
    QTest::newRow("PCP") << RouterSetup{.external_address = "100.64.0.2", .pcp = true};
    QTest::newRow("NAT-PMP") << RouterSetup{.external_address = "100.64.0.2", .nat_pmp = true};
    QTest::newRow("UPnP") << RouterSetup{.external_address = "100.64.0.2", .upnp = 2};
    QTest::newRow("a second router") << RouterSetup{"192.168.0.2", true, true, 2};
  }

  void a_router_without_a_public_address_is_recognised() {
    QFETCH(const RouterSetup, setup);
    const HomeNetwork network(setup);
    const PortMappingStatus status = first_answer(PortMapping(7355));
    VERIFY_CONTAINS(status.sentence, "carrier-grade NAT");
    VERIFY_CONTAINS(status.sentence, "tunnel");
    QVERIFY(status.state == State::carrier_grade_nat && status.external_address.empty());
  }

  void a_refusal_is_reported() {
    // In the other protocols miniupnpd would try every port and log each refusal, which takes many seconds.
    const HomeNetwork network({.upnp = 2, .more_settings = "deny 0-65535 0.0.0.0/0 0-65535"});
    const PortMappingStatus status = first_answer(PortMapping(7355));
    VERIFY_CONTAINS(status.sentence, "forward TCP port 7355 to 192.168.77.2");
    QVERIFY(status.state == State::refused);
  }

  void a_silent_router_keeps_nobody_waiting() {
    const HomeNetwork network({});
    std::atomic<State> reported = State::trying;
    const PortMapping mapping(7355, [&](const PortMappingStatus& status) { reported = status.state; });
    auto cut_short = std::make_unique<PortMapping>(7356);
    QTest::qWait(100);
    const Stopwatch closing;
    cut_short.reset();
    QCOMPARE_LT(closing.seconds(), 1.5);
    QTRY_VERIFY_WITH_TIMEOUT(reported == State::no_router, patience_ms);
    VERIFY_CONTAINS(mapping.status().sentence, "Turn on UPnP");
  }

  void some_pcs_need_no_router_or_have_none() {
    VERIFY_CONTAINS(first_answer(PortMapping(7355)).sentence, "no route to a router");
    const HomeNetwork network({});
    HomeNetwork::set_own_address("203.0.113.7");
    const PortMappingStatus status = first_answer(PortMapping(7355));
    QVERIFY(status.state == State::not_needed && status.external_port == 7355);
    QCOMPARE(status.external_address, "203.0.113.7");
  }

  void serve_opens_the_port_and_invites_to_the_router() {
    const HomeNetwork network({.upnp = 2});
    const TestProject project(1);
    const std::string folder = project.folder().path();
    QCOMPARE(run_lullwork({"serve", folder, "--open-port", "--listen", "127.0.0.1:7355"}).status, 2);

    // The router is asked directly, whatever proxy the environment names.
    Running server(sibling_program("lullwork"), {"serve", folder, "--open-port"},
                   {{"http_proxy", "http://127.0.0.1:1"}, {"no_proxy", ""}});
    const std::string link = server.first_line();
    VERIFY_CONTAINS(link, "https://11.0.0.2:7355/#key=");
    VERIFY_CONTAINS(network.fetch_from_outside("https://11.0.0.2:7355/"), link);
    QCOMPARE(last_served_origin(folder).value_or(""), "https://11.0.0.2:7355");
    server.process().terminate();
    const Finished served = server.finish();
    QCOMPARE(served.status, 0);
    VERIFY_CONTAINS(served.err, "The router forwards 11.0.0.2:7355 to this PC.");
    QVERIFY(!network.forwards(7355));

    Running named({"serve", folder, "--open-port", "--public-url", "https://poems.example:7355", "--json"});
    named.process().waitForReadyRead(patience_ms);
    named.process().terminate();
    const Json json = named.finish().json();
    QCOMPARE(json.at("page"), "https://poems.example:7355/");
    QCOMPARE(json.at("port_mapping").at("state"), "open");
  }

  void the_host_page_opens_the_port_for_anybody() {
    const HomeNetwork network({.pcp = true, .nat_pmp = true, .upnp = 2});
    Owner owner;
    Driver user(owner.options());
    host_on_a_free_port(user, owner.make_project());
    const uint16_t port = user.app().host().view().hosting.port;
    const std::string origin = formatted("https://11.0.0.2:{}", port);
    user.click("reach_anybody");
    user.click("apply_reach");
    user.wait_for_text("router_status", "The router forwards 11.0.0.2");
    QCOMPARE(user.text("reach"), "Anybody can reach the invite");
    VERIFY_CONTAINS(shown_link(user).toStdString(), origin + "/#key=");
    VERIFY_CONTAINS(network.fetch_from_outside(origin + "/healthz"), "ok");
    QCOMPARE(accessibility_fault(user), "");

    // This router does not let the PC reach its own public address.
    user.click("donate_here");
    wait_until([&] { return user.app().host().view().status.accepted > 0; }, "a unit from this PC");

    user.click("reach_this_network");
    user.click("apply_reach");
    user.wait_for_text("reach", "PCs on this network");
    QVERIFY(!network.forwards(port));
  }
};

int main(int argc, char** argv) {
  why_there_is_no_network = leave_real_network();
  return run_on_display([] { return std::make_unique<TestPortMapping>(); }, argc, argv);
}

#include "test_port_mapping.moc"
