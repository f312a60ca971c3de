// These tests check who can reach a server at an address, and which address it offers to its own network.
#include <set>

#include "core/base/lan_address.h"
#include "core/base/text/text.h"
#include "core/net/reach.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestReach : public QObject {
  Q_OBJECT

 private slots:
  void reach_is_judged_from_the_address() {
    const auto reaches = [](const std::vector<std::string>& hosts) {
      std::set<std::string> names;
      for (const std::string& host : hosts) names.insert(name_of(reach_of("https://" + host)));
      return joined({names.begin(), names.end()}, " ");
    };
    QCOMPARE(reaches({"127.0.0.1:1", "LocalHost", "a.localhost.", "[::1]:7355", "0.0.0.0", "[::ffff:127.0.0.1]"}),
             "this_pc");
    QCOMPARE(reaches({"10.1.2.3", "172.31.0.1:9", "192.168.1.20", "100.64.0.1", "169.254.1.1", "tower:7355",
                      "tower.LOCAL", "pc.home.arpa", "[fd12::1]", "[fe80::1]:1", "[::ffff:c0a8:101]"}),
             "this_network");
    QCOMPARE(reaches({"203.0.113.7", "172.32.0.1", "100.128.0.1", "poems.example:7355", "10.0.0.1.example",
                      "local.example", "[2001:db8::1]:7355"}),
             "anybody");
  }

  void the_lan_address_is_that_of_the_interface_to_the_router() {
    const NetworkInterface bridge{"docker0", "172.17.0.1"};
    const NetworkInterface vpn{"tun0", "10.8.0.2", true, true};
    const NetworkInterface spare{"eth1", "10.0.0.2"};
    QCOMPARE(lan_address({bridge, vpn, spare, {"wlan0", "192.168.1.20", false, true}}).value_or(""), "192.168.1.20");
    QCOMPARE(lan_address({bridge, vpn, spare}).value_or(""), "10.0.0.2");
    QVERIFY(!lan_address({bridge}));
    for (const NetworkInterface& each : network_interfaces())
      QVERIFY(reach_of("https://" + each.address) != Reach::this_pc);
  }
};

QTEST_GUILESS_MAIN(TestReach)
#include "test_reach.moc"
