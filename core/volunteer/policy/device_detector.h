// A DeviceDetector lists the PC's devices in the background, and decides when to list them again. A driver may not have
// been ready at boot, and a card may be plugged in later.
#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "core/volunteer/volunteer.h"

namespace lullwork {

// Only one thread may use a DeviceDetector. Its times are seconds since the volunteer started.
class DeviceDetector {
 public:
  struct Detection {
    std::vector<DeviceInfo> devices;
    std::string why_no_gpu;
    // True if the PC has a graphics card that cannot be used, whose driver may only have been late.
    bool is_worth_repeating = false;
  };

  explicit DeviceDetector(const VolunteerOptions& options) : options_(options) {}

  // Detection runs on a thread of its own, since it starts a trainer to learn which back ends that was built with.
  void start();
  void wait() const { detection_.wait(); }
  // Returns true from start() until take() has returned the result.
  bool is_pending() const { return detection_.valid(); }
  // Returns nothing unless a detection has finished.
  std::optional<Detection> take(double uptime);
  // Listing the Vulkan devices wakes them, so without a new card that is repeated only if `may_wake_gpus`.
  void start_again_if_due(double uptime, bool has_new_card, bool may_wake_gpus);

 private:
  Detection detect() const;

  const VolunteerOptions& options_;
  std::future<Detection> detection_;
  double earliest_start_ = 0;
  // At this time the devices are listed again, although no reading has shown a new card.
  std::optional<double> next_repetition_;
};

}  // namespace lullwork
