#include "core/volunteer/policy/device_detector.h"

#include <algorithm>
#include <chrono>

namespace lullwork {
namespace {

constexpr double min_detection_interval_seconds = 60;

// A device that --device names keeps only that back end, and a software driver is left out unless it is the one named.
// Returns why the named device cannot be used, or "" if it can.
std::string narrow_to_choice(std::vector<DeviceInfo>& devices, const RunOverrides& overrides) {
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return device.is(CardKind::software) &&
           std::ranges::count(device.backends, overrides.device, &DeviceBackend::id) == 0;
  });
  if (!overrides.names_device()) return "";
  try {
    const DeviceInfo named = choose_device(devices, overrides.device);
    *std::ranges::find(devices, named.key(), &DeviceInfo::key) = named;
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

void DeviceDetector::start() {
  detection_ = std::async(std::launch::async, [this] { return detect(); });
}

DeviceDetector::Detection DeviceDetector::detect() const {
  if (options_.overrides.names_cpu()) return {describe_devices({}, false)};
  const std::vector<std::string> vendors = find_gpu_vendors();
  try {
    std::vector<DeviceInfo> devices = options_.edges.detect_devices();
    std::string reason = narrow_to_choice(devices, options_.overrides);
    if (!options_.overrides.names_device()) reason = why_no_gpu(devices, vendors);
    return {devices, reason, !reason.empty() && !vendors.empty()};
  } catch (const std::exception& error) {
    return {describe_devices({}, false), error.what(), !vendors.empty()};
  }
}

std::optional<DeviceDetector::Detection> DeviceDetector::take(double uptime) {
  if (!is_pending() || detection_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
  Detection found = detection_.get();
  // The intervals grow fourfold, so a PC that will never have a usable GPU is soon left alone.
  if (found.is_worth_repeating) next_repetition_ = (4 * uptime) + min_detection_interval_seconds;
  return found;
}

void DeviceDetector::start_again_if_due(double uptime, bool has_new_card, bool may_wake_gpus) {
  if (options_.overrides.names_cpu() || uptime < earliest_start_ || is_pending()) return;
  const bool is_due = next_repetition_ && uptime >= *next_repetition_ && may_wake_gpus;
  if (!has_new_card && !is_due) return;
  earliest_start_ = uptime + min_detection_interval_seconds;
  next_repetition_.reset();
  start();
}

}  // namespace lullwork
