// The Linux watcher starts all the probes at once, and combines the results that arrive in time.
#include "core/platform/pc_watcher.h"

#include <csignal>

#include "core/platform/linux/bus_probes.h"
#include "core/platform/linux/controller_probe.h"
#include "core/platform/linux/gpu/drm_probe.h"
#include "core/platform/linux/gpu/gpu_probe.h"
#include "core/platform/linux/power_supplies.h"
#include "core/platform/linux/process_probe.h"
#include "core/platform/linux/sleep_inhibitor.h"
#include "core/platform/linux/wayland_probe.h"
#include "core/platform/linux/x11_full_screen.h"
#include "core/platform/linux/x11_idle.h"

namespace lullwork {
namespace {

using Seconds = std::optional<double>;
using DetectedGames = std::vector<DetectedGame>;

// XCB raises SIGPIPE when it writes to a server that has just died. Threads that start while a SigpipeBlocker exists
// inherit a mask that blocks the signal.
class SigpipeBlocker {
 public:
  SigpipeBlocker() {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_mask_);
  }
  ~SigpipeBlocker() { pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr); }
  SigpipeBlocker(const SigpipeBlocker&) = delete;
  SigpipeBlocker& operator=(const SigpipeBlocker&) = delete;

 private:
  sigset_t previous_mask_{};
};

class LinuxWatcher final : public PcWatcher {
 public:
  explicit LinuxWatcher(const ProbeConfig& config)
      : x11_idle_(config.timeouts, config.wayland_session ? std::string() : config.x11_display),
        mutter_(config.timeouts, config.session_bus),
        wayland_(config.timeouts, config.wayland_socket),
        controllers_(config.timeouts, config.input_devices),
        game_mode_(config.timeouts, config.session_bus),
        processes_(config.timeouts),
        full_screen_(config.timeouts, config.x11_display),
        upower_(config.timeouts, config.system_bus),
        supplies_(config.timeouts, config.power_supplies),
        network_(config.timeouts, config.system_bus),
        gpus_(config.timeouts, config.in_container),
        system_gpus_(config.timeouts, config),
        inhibitor_(config.timeouts, config) {}

  PcState poll(const WatchList& list) override {
    upower_.submit(upower_on_battery);
    x11_idle_.submit();
    mutter_.submit(mutter_idle_seconds);
    wayland_.submit();
    controllers_.submit();
    game_mode_.submit(game_mode_games);
    processes_.submit([listed = list.programs](ProcessProbe& probe) { return probe.read(listed); });
    full_screen_.submit();
    network_.submit(network_is_metered);
    if (awake_) inhibitor_.submit(&SleepInhibitor::acquire);

    PcState state;
    state.on_battery = on_battery();
    const bool reads_gpus = list.gpus && !state.on_battery;
    state.gpus = gpus_.read(reads_gpus);
    // If NVML has started late and knows one of these cards too, NVML's reading is kept.
    state.gpus.merge(system_gpus_.read(reads_gpus && !list.system_gpus.empty(), list.system_gpus));
    read_idleness(state);
    for (const DetectedGames& games : {game_mode_.result(), processes_.result(), full_screen_.result()}) {
      state.games.insert(state.games.end(), games.begin(), games.end());
    }
    state.metered = network_.result();
    return state;
  }

  void keep_awake(bool wanted) override {
    if (std::exchange(awake_, wanted) == wanted) return;
    inhibitor_.submit([wanted](SleepInhibitor& inhibitor) {
      if (!wanted) inhibitor.release();
      return wanted && inhibitor.acquire();
    });
  }

 private:
  bool on_battery() {
    if (const std::optional<bool> reported = upower_.result()) return *reported;
    supplies_.submit();
    return supplies_.result();
  }

  void read_idleness(PcState& state) {
    for (const auto& [source, seconds] : {std::pair{"GNOME", mutter_.result()}, std::pair{"Wayland", wayland_.result()},
                                          std::pair{"X11", x11_idle_.result()}}) {
      if (!seconds) continue;
      if (!state.idle_seconds) state.idle_source = source;
      state.idle_seconds = std::min(state.idle_seconds.value_or(*seconds), *seconds);
    }
    // A controller at rest says nothing about the keyboard, so it cannot stand in for the desktop.
    const Seconds controller = controllers_.result();
    if (controller && state.idle_seconds) state.idle_seconds = std::min(*state.idle_seconds, *controller);
  }

  ProbeThread<X11IdleProbe, Seconds> x11_idle_;
  ProbeThread<Bus, Seconds> mutter_;
  ProbeThread<WaylandProbe, Seconds> wayland_;
  ProbeThread<ControllerProbe, Seconds> controllers_;
  ProbeThread<Bus, DetectedGames> game_mode_;
  ProbeThread<ProcessProbe, DetectedGames> processes_;
  ProbeThread<FullScreenProbe, DetectedGames> full_screen_;
  ProbeThread<Bus, std::optional<bool>> upower_;
  ProbeThread<PowerSupplies, bool> supplies_;
  ProbeThread<Bus, bool> network_;
  GpuMonitor<GpuProbe> gpus_;
  GpuMonitor<DrmProbe> system_gpus_;
  ProbeThread<SleepInhibitor, bool> inhibitor_;
  bool awake_ = false;
};

}  // namespace

std::unique_ptr<PcWatcher> watch_pc(const ProbeConfig& config) {
  const SigpipeBlocker blocker;
  return std::make_unique<LinuxWatcher>(config);
}

std::unique_ptr<PcWatcher> watch_this_pc() { return watch_pc(probe_config_from_environment()); }

}  // namespace lullwork
