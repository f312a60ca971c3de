// The Windows watcher starts all the probes at once, and combines the results that arrive in time.
#include "core/platform/pc_watcher.h"

#include <algorithm>
#include <variant>

#include "core/platform/windows/game_probe.h"
#include "core/platform/windows/gpu_probe.h"
#include "core/platform/windows/input_probe.h"
#include "core/platform/windows/power.h"

namespace lullwork {
namespace {

// This stands in for the probe of a task that has no state, and only needs a thread of its own.
using Stateless = std::monostate;

class WindowsWatcher final : public PcWatcher {
 public:
  PcState poll(const WatchList& list) override {
    controllers_.submit();
    games_.submit([listed = list.programs](Stateless) { return find_games(listed); });
    network_.submit([](Stateless) { return network_is_metered(); });

    PcState state{.idle_seconds = seconds_since_key_or_mouse(), .on_battery = is_on_battery()};
    state.gpus = gpus_.read(list.gpus && !state.on_battery, list.system_gpus);
    if (state.idle_seconds) {
      state.idle_source = "Windows";
      state.idle_seconds = std::min(*state.idle_seconds, controllers_.result().value_or(*state.idle_seconds));
    }
    state.games = games_.result();
    state.metered = network_.result();
    return state;
  }

  void keep_awake(bool wanted) override {
    if (std::exchange(awake_, wanted) != wanted)
      sleep_.submit([wanted](SleepInhibitor& sleep) { return sleep.inhibit(wanted); });
  }

 private:
  ProbeThread<ControllerProbe, std::optional<double>> controllers_{ProbeTimeouts()};
  ProbeThread<Stateless, std::vector<DetectedGame>> games_{ProbeTimeouts()};
  ProbeThread<Stateless, bool> network_{ProbeTimeouts()};
  ProbeThread<SleepInhibitor, bool> sleep_{ProbeTimeouts()};
  GpuMonitor<GpuProbe> gpus_{ProbeTimeouts()};
  bool awake_ = false;
};

}  // namespace

std::unique_ptr<PcWatcher> watch_this_pc() { return std::make_unique<WindowsWatcher>(); }

}  // namespace lullwork
