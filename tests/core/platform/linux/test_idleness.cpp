// These tests cover each source of the user's idle time.
#include <fcntl.h>
#include <linux/joystick.h>
#include <sys/stat.h>

#include "core/base/clock.h"
#include "core/base/posix/descriptor.h"
#include "tests/core/platform/linux/watched_pc.h"

using namespace lullwork;

namespace {

// FakeJoystick is a pipe that carries the events of the kernel's joystick device.
class FakeJoystick {
 public:
  explicit FakeJoystick(const Path& path) : path_(path), pipe_(open_pipe(path)) {
    send(JS_EVENT_AXIS | JS_EVENT_INIT, 0, 0);
    // This axis is a trigger, which rests at one end.
    send(JS_EVENT_AXIS | JS_EVENT_INIT, 1, -32767);
    send(JS_EVENT_BUTTON | JS_EVENT_INIT, 0, 0);
  }
  ~FakeJoystick() { ::unlink(path_.c_str()); }
  FakeJoystick(const FakeJoystick&) = delete;
  FakeJoystick& operator=(const FakeJoystick&) = delete;

  void send(uint8_t type, uint8_t number, int16_t value) const {
    const js_event event{0, value, type, number};
    QCOMPARE(::write(pipe_.get(), &event, sizeof event), sizeof event);
  }

 private:
  static int open_pipe(const Path& path) {
    make_folder(path.parent_path());
    ::mkfifo(path.c_str(), 0600);
    return ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  }

  Path path_;
  Descriptor pipe_;
};

// Returns true if the very next poll counts the idle time from this input rather than from anything earlier.
bool resets_idleness(const WatchedPc& pc, const std::function<void()>& input) {
  const Stopwatch since_before;
  input();
  const double idle = pc.idle_seconds();
  // The X server counts in whole ticks of a coarse clock.
  return idle >= 0 && idle <= since_before.seconds() + 0.02;
}

}  // namespace

class TestIdleness : public QObject {
  Q_OBJECT

 private slots:
  void with_no_desktop_it_is_unknown() {
    const PcState state = WatchedPc().poll();
    QVERIFY(!state.idle_seconds);
    QCOMPARE(state.idle_source, "");
  }

  void x11_sees_a_key_and_the_mouse() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    const WatchedPc pc({display.environment()});
    QCOMPARE(pc.poll().idle_source, "X11");
    EVENTUALLY(pc.idle_seconds() > 0.3);
    QVERIFY(!resets_idleness(pc, [] {}));
    QVERIFY(resets_idleness(pc, [&] { display.press_key(); }));
    EVENTUALLY(pc.idle_seconds() > 0.3);
    QVERIFY(resets_idleness(pc, [&] { display.xdotool({"mousemove_relative", "5", "5"}); }));
  }

  void x11_is_not_believed_in_a_wayland_session() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    const MockCompositor silent(false);
    const GameWindow game(display);
    const WatchedPc pc({display.environment(), silent.environment()});
    QCOMPARE(pc.idle_seconds(), -1);
    QCOMPARE(pc.games(DetectedGame::Kind::full_screen), "[game]");
  }

  void a_forwarded_display_is_left_alone() {
    const ScopedEnvironment environment(desktop_environment({{{"DISPLAY", "localhost:10.0"}}}));
    QCOMPARE(probe_config_from_environment().x11_display, "");
  }

  void a_stopped_x_server_turns_unknown_and_holds_up_nothing() {
    REQUIRE_VIRTUAL_DISPLAY();
    VirtualDisplay display;
    PrivateBus bus;
    WatchedPc pc({display.environment(), bus.environment()}, short_timeouts);
    EVENTUALLY(pc.idle_seconds() >= 0);
    display.freeze(true);
    EVENTUALLY(pc.idle_seconds() < 0);
    bus.set_metered(true);
    EVENTUALLY(pc.poll().metered);
    display.freeze(false);
    EVENTUALLY(pc.idle_seconds() >= 0);

    display.restart();
    const GameWindow game(display);
    EVENTUALLY(pc.games(DetectedGame::Kind::full_screen) == "[game]");
    display.freeze(true);
    EVENTUALLY(pc.idle_seconds() < 0);
    // This would never return if it waited for the server.
    pc.watcher.reset();
  }

  void gnome_is_followed_as_it_comes_and_goes() {
    PrivateBus bus;
    const WatchedPc pc({bus.environment()});
    QCOMPARE(pc.idle_seconds(), -1);
    bus.set_idle_seconds(600.5);
    QCOMPARE(pc.idle_seconds(), 600.5);
    QCOMPARE(pc.poll().idle_source, "GNOME");
    bus.stop(BusService::mutter);
    QCOMPARE(pc.idle_seconds(), -1);
    bus.restart();
    bus.set_idle_seconds(2);
    QCOMPARE(pc.idle_seconds(), 2);
  }

  void the_latest_input_of_two_sources_counts() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    PrivateBus bus;
    bus.set_idle_seconds(600);
    const WatchedPc pc({display.environment(), bus.environment()});
    QVERIFY(resets_idleness(pc, [&] { display.press_key(); }));
  }

  void wayland_tells_of_rest_and_of_input() {
    MockCompositor compositor;
    const WatchedPc pc({compositor.environment()});
    const Stopwatch watched;
    QCOMPARE(pc.idle_seconds(), 0);
    QCOMPARE(pc.poll().idle_source, "Wayland");
    EVENTUALLY(pc.idle_seconds() > 1.2);
    QVERIFY(watched.seconds() > 1.2);
    QVERIFY(resets_idleness(pc, [&] { compositor.press_key(); }));

    compositor.restart();
    EVENTUALLY(pc.idle_seconds() >= 1);
    compositor.restart(false);
    for (int i = 0; i < 3; ++i) QCOMPARE(pc.idle_seconds(), -1);
  }

  void a_stopped_compositor_turns_unknown() {
    const MockCompositor compositor;
    const WatchedPc pc({compositor.environment()}, short_timeouts);
    EVENTUALLY(pc.idle_seconds() >= 0);
    compositor.freeze(true);
    EVENTUALLY(pc.idle_seconds() < 0);
  }

  void a_controller_is_input_but_its_drift_is_not() {
    PrivateBus bus;
    bus.set_idle_seconds(600);
    const WatchedPc pc({bus.environment()});
    const FakeJoystick pad(pc.input_devices() / "js0");
    const FakeJoystick keyboard(pc.input_devices() / "event0");
    keyboard.send(JS_EVENT_BUTTON, 0, 1);
    for (const int drift : {900, -2500, 4000, -4000}) pad.send(JS_EVENT_AXIS, 0, static_cast<int16_t>(drift));
    pad.send(JS_EVENT_AXIS, 1, -31000);
    QCOMPARE(pc.idle_seconds(), 600);

    QVERIFY(resets_idleness(pc, [&] { pad.send(JS_EVENT_AXIS, 0, 20000); }));
    EVENTUALLY(pc.idle_seconds() > 0.2);
    QVERIFY(resets_idleness(pc, [&] { pad.send(JS_EVENT_BUTTON, 0, 1); }));
    bus.stop(BusService::mutter);
    QCOMPARE(pc.idle_seconds(), -1);
  }

  void a_controller_can_be_plugged_in_again() {
    PrivateBus bus;
    bus.set_idle_seconds(600);
    const WatchedPc pc({bus.environment()});
    std::optional<FakeJoystick> pad(std::in_place, pc.input_devices() / "js0");
    QCOMPARE(pc.idle_seconds(), 600);
    pad.reset();
    QCOMPARE(pc.idle_seconds(), 600);
    QVERIFY(resets_idleness(pc, [&] { pad.emplace(pc.input_devices() / "js0").send(JS_EVENT_BUTTON, 0, 1); }));
  }
};

QTEST_GUILESS_MAIN(TestIdleness)
#include "test_idleness.moc"
