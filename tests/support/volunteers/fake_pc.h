// A FakePc has sensors that a test sets, and GPUs whose work is done by the real CPU trainer.
#pragma once

#include <mutex>
#include <set>

#include "core/volunteer/volunteer.h"

namespace lullwork {

// The PC starts out idle and on mains power. It must outlive the volunteer that uses it.
class FakePc {
 public:
  // The cards are named "Test GPU 0" and so on. Each has 8 GiB and the UUID that uuid() returns.
  explicit FakePc(int gpus = 0);

  static std::string uuid(int gpu) { return "GPU-" + std::to_string(gpu); }

  // Edits the sensors' readings. A card exists for as long as the state has a reading for it.
  void change(const std::function<void(PcState&)>& edit);
  // Adds a Vulkan card, whose readings go under its key like any other card's. NVML lists it only if `in_nvml_too`.
  void list_in_vulkan(const VulkanCard& card, bool in_nvml_too = false);
  VolunteerEdges edges();

  bool kept_awake() const;
  // Returns the options with which each trainer so far was started.
  std::vector<TrainerOptions> trainers() const;

 private:
  class Watcher;

  mutable std::mutex mutex_;
  PcState state_{.idle_seconds = 1e6, .idle_source = "X11"};
  std::vector<VulkanCard> vulkan_cards_;
  std::set<std::string> not_in_nvml_;
  bool kept_awake_ = false;
  std::vector<TrainerOptions> trainers_;
};

}  // namespace lullwork
