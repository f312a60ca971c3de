// WatchedPc runs the real watcher in this process. The watcher sees only the parts of a desktop that the test has set
// up.
#pragma once

#include <algorithm>

#include "core/base/text/text.h"
#include "core/platform/linux/probe_config.h"
#include "tests/support/checks.h"
#include "tests/support/test_desktop.h"

namespace lullwork {

// With these timeouts, what the very next poll sees does not depend on how busy the machine is.
constexpr ProbeTimeouts long_timeouts{std::chrono::minutes(1), std::chrono::minutes(1), std::chrono::minutes(1)};
// These timeouts are for the tests of probes that hang.
constexpr ProbeTimeouts short_timeouts{.max_age = std::chrono::milliseconds(500)};

class WatchedPc {
 public:
  explicit WatchedPc(const std::vector<Environment>& parts = {}, const ProbeTimeouts& timeouts = long_timeouts,
                     bool in_container = false)
      : environment_(desktop_environment(parts)) {
    // The fake NVML must be loaded before the watcher can find this PC's own driver.
    NvmlScript::load_here();
    ProbeConfig config = probe_config_from_environment();
    config.power_supplies = power_supplies();
    config.input_devices = input_devices();
    config.in_container = in_container;
    config.timeouts = timeouts;
    watcher = watch_pc(config);
  }

  Path power_supplies() const { return folder_.path() / "power_supply"; }
  Path input_devices() const { return folder_.path() / "input"; }

  PcState poll() const { return watcher->poll(list); }
  // Returns -1 if the idle time is unknown.
  double idle_seconds() const { return poll().idle_seconds.value_or(-1); }

  // Returns the names of the detected games of one kind, sorted and each in brackets.
  std::string games(DetectedGame::Kind kind) const {
    std::vector<std::string> programs;
    for (const DetectedGame& game : poll().games) {
      if (game.kind == kind) programs.push_back(formatted("[{}]", game.program));
    }
    std::ranges::sort(programs);
    return joined(programs, "");
  }

 private:
  ScratchFolder folder_;
  ScopedEnvironment environment_;

 public:
  WatchList list;
  std::unique_ptr<PcWatcher> watcher;
};

}  // namespace lullwork

// Unlike QTRY_VERIFY, this macro does not evaluate the condition again once it has held.
#define EVENTUALLY(condition) QVERIFY2(QTest::qWaitFor([&] { return (condition); }, 30'000), #condition)
