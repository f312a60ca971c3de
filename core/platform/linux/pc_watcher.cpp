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
using GameSigns = std::vector<GameSign>;

// XCB raises SIGPIPE when it writes to a server that has just died. Threads that start while a SigpipeBlocker exists
// inherit a mask that blocks the signal.
class NoBrokenPipes {
 public:
  NoBrokenPipes() {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  ~NoBrokenPipes() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  NoBrokenPipes(const NoBrokenPipes&) = delete;
  NoBrokenPipes& operator=(const NoBrokenPipes&) = delete;

 private:
  sigset_t before_{};
};

class LinuxWatcher final : public PcWatcher {
 public:
  explicit LinuxWatcher(const Surroundings& pc)
      : x11_idle_(pc.patience, pc.wayland_session ? std::string() : pc.x11_display),
        mutter_(pc.patience, pc.session_bus),
        wayland_(pc.patience, pc.wayland_socket),
        controllers_(pc.patience, pc.input_devices),
        game_mode_(pc.patience, pc.session_bus),
        processes_(pc.patience),
        full_screen_(pc.patience, pc.x11_display),
        upower_(pc.patience, pc.system_bus),
        supplies_(pc.patience, pc.power_supplies),
        network_(pc.patience, pc.system_bus),
        gpus_(pc.patience, pc.in_container),
        system_gpus_(pc.patience, pc),
        inhibitor_(pc.patience, pc) {}

  PcState look(const WatchList& list) override {
    upower_.ask(upower_on_battery);
    x11_idle_.ask();
    mutter_.ask(mutter_idle_seconds);
    wayland_.ask();
    controllers_.ask();
    game_mode_.ask(game_mode_games);
    processes_.ask([listed = list.programs](ProcessProbe& probe) { return probe.read(listed); });
    full_screen_.ask();
    network_.ask(network_is_metered);
    if (awake_) inhibitor_.ask(&SleepInhibitor::hold);

    PcState state;
    state.on_battery = on_battery();
    const bool reads_gpus = list.gpus && !state.on_battery;
    state.gpus = gpus_.read(reads_gpus);
    // If NVML has started late and knows one of these cards too, NVML's reading is kept.
    state.gpus.merge(system_gpus_.read(reads_gpus && !list.system_gpus.empty(), list.system_gpus));
    read_idleness(state);
    for (const GameSigns& signs : {game_mode_.answer(), processes_.answer(), full_screen_.answer()}) {
      state.games.insert(state.games.end(), signs.begin(), signs.end());
    }
    state.metered = network_.answer();
    return state;
  }

  void keep_awake(bool wanted) override {
    if (std::exchange(awake_, wanted) == wanted) return;
    inhibitor_.ask([wanted](SleepInhibitor& inhibitor) {
      if (!wanted) inhibitor.release();
      return wanted && inhibitor.hold();
    });
  }

 private:
  bool on_battery() {
    if (const std::optional<bool> said = upower_.answer()) return *said;
    supplies_.ask();
    return supplies_.answer();
  }

  void read_idleness(PcState& state) {
    for (const auto& [source, seconds] : {std::pair{"GNOME", mutter_.answer()}, std::pair{"Wayland", wayland_.answer()},
                                          std::pair{"X11", x11_idle_.answer()}}) {
      if (!seconds) continue;
      if (!state.idle_seconds) state.idle_source = source;
      state.idle_seconds = std::min(state.idle_seconds.value_or(*seconds), *seconds);
    }
    // A controller at rest says nothing about the keyboard, so it cannot stand in for the desktop.
    const Seconds controller = controllers_.answer();
    if (controller && state.idle_seconds) state.idle_seconds = std::min(*state.idle_seconds, *controller);
  }

  ProbeThread<X11IdleProbe, Seconds> x11_idle_;
  ProbeThread<Bus, Seconds> mutter_;
  ProbeThread<WaylandProbe, Seconds> wayland_;
  ProbeThread<ControllerProbe, Seconds> controllers_;
  ProbeThread<Bus, GameSigns> game_mode_;
  ProbeThread<ProcessProbe, GameSigns> processes_;
  ProbeThread<FullScreenProbe, GameSigns> full_screen_;
  ProbeThread<Bus, std::optional<bool>> upower_;
  ProbeThread<PowerSupplies, bool> supplies_;
  ProbeThread<Bus, bool> network_;
  GpuWatch<GpuProbe> gpus_;
  GpuWatch<DrmProbe> system_gpus_;
  ProbeThread<SleepInhibitor, bool> inhibitor_;
  bool awake_ = false;
};

}  // namespace

std::unique_ptr<PcWatcher> watch_pc(const Surroundings& surroundings) {
  const NoBrokenPipes for_probes;
  return std::make_unique<LinuxWatcher>(surroundings);
}

std::unique_ptr<PcWatcher> watch_this_pc() { return watch_pc(find_surroundings()); }

}  // namespace lullwork
