// PcWatcher reports what the PC's user is doing: input, games, the power source, and the state of each GPU. It decides
// nothing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/platform/gpus.h"

namespace lullwork {

// A GpuProcess is a process that uses a GPU.
struct GpuProcess {
  std::string program;
  // This is false for a process that only computes.
  bool uses_graphics = false;
  std::optional<int> load_percent;
  std::optional<int64_t> memory_bytes;
};

// A card may withhold any of these readings.
struct GpuReading {
  // This is the load of the whole card, so it includes Lullwork's own.
  std::optional<int> load_percent;
  std::optional<int> celsius;
  std::optional<double> watts;
  std::optional<int64_t> free_memory_bytes;
  // This list leaves out this process and Lullwork's trainers.
  std::vector<GpuProcess> other_processes;
  // This is true if the driver reports each process's load separately.
  bool has_per_process_load = false;
  // This is the power as a percentage of the card's limit. Windows reports only this, and no watts.
  std::optional<int> power_percent;
  // This is true if the card is powered down. Its sensors are then not read, because that would wake it.
  bool asleep = false;
};

struct DetectedGame {
  enum class Kind : uint8_t { game_mode, steam, full_screen, listed };

  Kind kind = Kind::listed;
  // The name is empty where it is not known.
  std::string program;
};

struct PcState {
  // This is the time since the last key, mouse or controller input. It is absent where the desktop does not report it.
  std::optional<double> idle_seconds;
  // The source is "X11", "GNOME", "Wayland" or "Windows". It is empty if the idle time is unknown.
  std::string idle_source;
  std::vector<DetectedGame> games;
  bool on_battery = false;
  bool metered = false;
  // The keys are Gpu::uuid. A card whose driver does not answer is absent, and on battery all cards are absent.
  std::map<std::string, GpuReading> gpus;
};

struct WatchList {
  // Each of these programs that is running is reported as a game of the kind `listed`.
  std::vector<std::string> programs;
  // If this is false, no GPU driver is touched, so that a laptop's GPU can sleep.
  bool gpus = true;
  // These cards are read through the operating system. The cards that NVML knows are always read.
  std::vector<Gpu> system_gpus;
};

// Returns true if a name that a user typed means this program. Letter case, a folder and ".exe" make no difference.
bool is_same_program(std::string_view typed, std::string_view program);

// Only one thread at a time may use a PcWatcher.
class PcWatcher {
 public:
  virtual ~PcWatcher() = default;
  // Polling is cheap enough to do five times a second. A probe that hangs is left out, and delays no other probe.
  virtual PcState poll(const WatchList& list) = 0;
  // Prevents automatic sleep. It prevents neither the screen saver nor sleep that the user asks for.
  virtual void keep_awake(bool wanted) = 0;
};

std::unique_ptr<PcWatcher> watch_this_pc();

// Returns the names of the running programs, in any order and perhaps more than once.
std::vector<std::string> running_programs();

}  // namespace lullwork
