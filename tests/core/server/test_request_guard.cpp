// These tests check the limits on nonces, rates and connections, without a server.
#include <algorithm>
#include <list>
#include <set>

#include "core/http/connection_table.h"
#include "core/protocol/refusal.h"
#include "core/server/guards/request_guard.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

std::string ticket_of(NonceGate& gate, double now) {
  try {
    gate.admit({}, now);
  } catch (const Refusal& refusal) {
    return refusal.ticket;
  }
  return "";
}

bool admits(NonceGate& gate, const std::string& ticket, int nonce, double now) {
  return error_of([&] { gate.admit({PublicKey("key"), ticket, std::to_string(nonce)}, now); }) == "(no error)";
}

}  // namespace

class TestRequestGuard : public QObject {
  Q_OBJECT

 private slots:
  void a_ticket_lasts_two_periods_at_most() {
    NonceGate gate(100);
    const std::string first = ticket_of(gate, 0);
    QVERIFY(admits(gate, first, 1, 50) && !admits(gate, first, 1, 50));
    QVERIFY(admits(gate, first, 2, 190) && !admits(gate, first, 1, 190));
    const std::string second = ticket_of(gate, 190);
    QVERIFY(!admits(gate, first, 3, 200) && admits(gate, second, 3, 200));
    const std::string third = ticket_of(gate, 200);
    QVERIFY(!admits(gate, third, 4, 1000));
  }

  void a_flood_of_nonces_ends_tickets_early_and_allows_no_replay() {
    NonceGate gate(100, 3);
    std::vector<std::string> tickets;
    for (int nonce = 0; nonce < 10; ++nonce) QVERIFY(admits(gate, tickets.emplace_back(ticket_of(gate, 0)), nonce, 0));
    for (int nonce = 0; nonce < 10; ++nonce) QVERIFY(!admits(gate, tickets.at(nonce), nonce, 0));
    QCOMPARE(std::set(tickets.begin(), tickets.end()).size(), 4U);
  }

  void the_limiter_allows_a_burst_and_then_the_rate() {
    RateLimiter limiter(2, 100);
    for (int i = 0; i < 20; ++i) QCOMPARE(limiter.charge("ann", 0), 0.0);
    QCOMPARE(limiter.charge("ann", 0), 0.5);
    QCOMPARE(limiter.charge("ben", 0), 0.0);
    QCOMPARE(limiter.charge("ann", 0.5), 0.0);
    // A crowd of new callers neither fills the memory nor frees a caller that keeps asking.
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

  void addresses_are_grouped_by_household() {
    QCOMPARE(address_group("2001:db8:1:2::1"), address_group("[2001:DB8:1:2:ffff::9]:443"));
    QCOMPARE_NE(address_group("2001:db8:1:2::1"), address_group("2001:db8:1:3::1"));
    QCOMPARE(address_group("::ffff:203.0.113.7"), address_group("203.0.113.7:80"));
    QCOMPARE_NE(address_group("::ffff:203.0.113.7"), address_group("::ffff:203.0.113.8"));
    for (const char* const own : {"127.0.0.1", "::1", "::ffff:127.0.0.1"}) QCOMPARE(address_group(own), "");
    QCOMPARE(address_group("no address"), "unknown");
    RequestGuard guard({.per_address = 1}, false);
    VERIFY_FAILS(for (int i = 0; i < 1000; ++i) guard.admit_address("203.0.113.7", "127.0.0.1"), "this address");
  }

  void slow_transfers_leave_room_and_a_request_that_is_being_handled_is_never_shed() {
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
};

QTEST_GUILESS_MAIN(TestRequestGuard)
#include "test_request_guard.moc"
