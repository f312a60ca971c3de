// These tests cover the battery, metered networks, and keeping the PC awake.
#include "core/platform/linux/sleep_inhibitor.h"
#include "tests/core/platform/linux/watched_pc.h"

using namespace lullwork;

namespace {

void set_supply(const WatchedPc& pc, const char* name, const std::map<std::string, std::string>& files) {
  make_folder(pc.power_supplies() / name);
  for (const auto& [file, text] : files) write_file(pc.power_supplies() / name / file, text + "\n");
}

constexpr const char* logind_lock = "idle,Lullwork,Training a model,block";

}  // namespace

class TestPower : public QObject {
  Q_OBJECT

 private slots:
  void the_kernel_tells_a_laptop_from_a_mouse() {
    const WatchedPc pc;
    QVERIFY(!pc.poll().on_battery);
    set_supply(pc, "hidpp_battery_0",
               {{"type", "Battery"}, {"scope", "Device"}, {"status", "Discharging"}, {"online", "1"}});
    set_supply(pc, "usb-c", {{"type", "USB"}, {"online", "0"}});
    QVERIFY(!pc.poll().on_battery);
    set_supply(pc, "BAT0", {{"type", "Battery"}, {"status", "Discharging"}});
    QVERIFY(pc.poll().on_battery);
    // Under load, a laptop draws on its battery even when plugged in.
    set_supply(pc, "AC", {{"type", "Mains"}, {"online", "1"}});
    QVERIFY(!pc.poll().on_battery);
    set_supply(pc, "AC", {{"online", "0"}});
    set_supply(pc, "BAT0", {{"status", "Unknown"}});
    QVERIFY(pc.poll().on_battery);
    set_supply(pc, "usb-c", {{"online", "1"}});
    QVERIFY(!pc.poll().on_battery);
  }

  void upower_comes_first_while_it_answers() {
    PrivateBus bus;
    const WatchedPc pc({bus.environment()}, short_timeouts);
    set_supply(pc, "BAT0", {{"type", "Battery"}, {"status", "Discharging"}});
    EVENTUALLY(pc.poll().on_battery);
    bus.set_on_battery(false);
    EVENTUALLY(!pc.poll().on_battery);
    bus.start(BusService::upower).freeze(true);
    EVENTUALLY(pc.poll().on_battery);
    bus.stop(BusService::upower);
    bus.set_on_battery(false);
    EVENTUALLY(!pc.poll().on_battery);
  }

  void a_guess_at_a_metered_network_counts() {
    PrivateBus bus;
    const WatchedPc pc({bus.environment()});
    QVERIFY(!pc.poll().metered);
    // NetworkManager's states are: unknown, yes, no, guessed yes and guessed no.
    for (const int state : {0, 1, 2, 3, 4}) {
      bus.set(BusService::network_manager, state);
      QCOMPARE(pc.poll().metered, state == 1 || state == 3);
    }
  }

  void logind_holds_one_lock_for_as_long_as_wanted() {
    PrivateBus bus;
    QCOMPARE(bus.inhibitors(), "");
    WatchedPc pc({bus.environment()});
    pc.watcher->keep_awake(true);
    EVENTUALLY(bus.inhibitors() == logind_lock);
    for (int i = 0; i < 5; ++i) {
      pc.watcher->keep_awake(true);
      pc.poll();
    }
    QCOMPARE(bus.inhibitors(), logind_lock);
    pc.watcher->keep_awake(false);
    EVENTUALLY(bus.inhibitors().empty());

    pc.watcher->keep_awake(true);
    EVENTUALLY(bus.inhibitors() == logind_lock);
    bus.restart();
    EVENTUALLY((pc.poll(), bus.inhibitors() == logind_lock));
    pc.watcher.reset();
    EVENTUALLY(bus.inhibitors().empty());
  }

  void a_desktop_takes_over_from_logind() {
    for (const auto& desktop : {std::pair{BusService::gnome_session, "lullwork,0,Training a model,4"},
                                std::pair{BusService::power_management, "Lullwork,Training a model"}}) {
      PrivateBus bus;
      bus.start(BusService::logind);
      const WatchedPc pc({bus.environment()});
      pc.watcher->keep_awake(true);
      EVENTUALLY(bus.inhibitors() == logind_lock);
      for (int start = 0; start < 2; ++start) {
        bus.stop(desktop.first);
        EVENTUALLY((pc.poll(), bus.inhibitors(desktop.first) == desktop.second));
        EVENTUALLY(bus.inhibitors().empty());
      }
      pc.watcher->keep_awake(false);
      EVENTUALLY(bus.inhibitors(desktop.first).empty());
    }
  }

  void logind_is_not_asked_where_it_would_stop_the_screen_lock() {
    PrivateBus bus;
    bus.start(BusService::logind);
    const MockCompositor compositor;
    const ScopedEnvironment environment(desktop_environment({bus.environment(), compositor.environment()}));
    QVERIFY(!SleepInhibitor(probe_config_from_environment()).acquire());
    bus.start(BusService::power_management);
    QVERIFY(SleepInhibitor(probe_config_from_environment()).acquire());
  }
};

QTEST_GUILESS_MAIN(TestPower)
#include "test_power.moc"
