// WatchedPc runs the real watcher in this process. The watcher sees only the parts of a desktop that the test has set
// up.
#pragma once

#include <algorithm>

#include "core/base/text/text.h"
#include "core/platform/linux/surroundings.h"
#include "tests/support/checks.h"
#include "tests/support/test_desktop.h"

namespace lullwork {

// With these timeouts, what the very next poll sees does not depend on how busy the machine is.
constexpr Patience endless{std::chrono::minutes(1), std::chrono::minutes(1), std::chrono::minutes(1)};
// These timeouts are for the tests of probes that hang.
constexpr Patience short_lived{.stale = std::chrono::milliseconds(500)};

class WatchedPc {
 public:
  explicit WatchedPc(const std::vector<Environment>& parts = {}, const Patience& patience = endless,
                     bool in_container = false)
      : environment_(desktop_environment(parts)) {
    // The fake NVML must be loaded before the watcher can find this PC's own driver.
    NvmlScript::load_here();
    Surroundings surroundings = find_surroundings();
    surroundings.power_supplies = power_supplies();
    surroundings.input_devices = input_devices();
    surroundings.in_container = in_container;
    surroundings.patience = patience;
    watcher = watch_pc(surroundings);
  }

  Path power_supplies() const { return folder_.path() / "power_supply"; }
  Path input_devices() const { return folder_.path() / "input"; }

  PcState look() const { return watcher->look(list); }
  // Returns -1 if the idle time is unknown.
  double idle_seconds() const { return look().idle_seconds.value_or(-1); }

  // Returns the names of the detected games of one kind, sorted and each in brackets.
  std::string games(GameSign::Kind kind) const {
    std::vector<std::string> programs;
    for (const GameSign& sign : look().games) {
      if (sign.kind == kind) programs.push_back(formatted("[{}]", sign.program));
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
