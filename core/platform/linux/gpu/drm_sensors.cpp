#include "core/platform/linux/gpu/drm_sensors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/platform/linux/system_files.h"

namespace lullwork {
namespace {

// amdgpu samples the load of one instant, so a single frame of the desktop can read as 100%. Several samples are
// therefore averaged.
constexpr size_t averaged_loads = 4;

std::optional<int64_t> read_number(const Path& file) { return leading_number(read_trimmed(file)); }

std::optional<int64_t> first_number(const Path& folder, std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (const std::optional<int64_t> number = read_number(folder / name)) return number;
  }
  return std::nullopt;
}

// Beside the whole card's sensors, i915 has a set named "i915_gtN" for each tile.
std::optional<Path> find_hwmon(const Path& card) {
  for (const Path& hwmon : folder_entries(card / "hwmon")) {
    if (read_trimmed(hwmon / "name").find("_gt") == std::string::npos) return hwmon;
  }
  return std::nullopt;
}

// The first sensor is the one that the vendors' own tools show. amdgpu's second sensor is the hot spot, which runs far
// above any temperature limit. xe has no first sensor, and its second is the package.
std::optional<int> read_celsius(const Path& hwmon) {
  const bool is_xe = read_trimmed(hwmon / "name") == "xe";
  const std::optional<int64_t> millidegrees = read_number(hwmon / (is_xe ? "temp2_input" : "temp1_input"));
  // A sensor that is absent or powered down can read as zero, or as all ones.
  if (!millidegrees || *millidegrees <= 0 || *millidegrees >= 200'000) return std::nullopt;
  return static_cast<int>((*millidegrees + 500) / 1000);
}

}  // namespace

std::string DrmSensors::driver() const { return Path(link_target((folder_ / "driver").string())).filename().string(); }

GpuReading DrmSensors::read(double now) {
  if (read_trimmed(folder_ / "power/runtime_status") == "suspended") {
    loads_.clear();
    energy_.reset();
    return {.load_percent = 0, .asleep = true};
  }
  GpuReading reading{.load_percent = read_load()};
  if (const std::optional<Path> hwmon = find_hwmon(folder_)) {
    reading.celsius = read_celsius(*hwmon);
    reading.watts = read_watts(*hwmon, now);
    const int64_t limit_microwatts = first_number(*hwmon, {"power1_cap", "power1_max"}).value_or(0);
    if (reading.watts && limit_microwatts > 0)
      reading.power_percent =
          static_cast<int>(std::lround(*reading.watts * 1e8 / static_cast<double>(limit_microwatts)));
  }
  const std::optional<int64_t> total = read_number(folder_ / "mem_info_vram_total");
  const std::optional<int64_t> used = read_number(folder_ / "mem_info_vram_used");
  if (total && used) reading.free_memory_bytes = std::max<int64_t>(0, *total - *used);
  return reading;
}

std::optional<int> DrmSensors::read_load() {
  const std::optional<int64_t> load = read_number(folder_ / "gpu_busy_percent");
  if (!load || *load > 100) return std::nullopt;
  loads_.push_back(*load);
  if (loads_.size() > averaged_loads) loads_.pop_front();
  return static_cast<int>(std::reduce(loads_.begin(), loads_.end()) / std::ssize(loads_));
}

// amdgpu and nouveau report microwatts. Intel's drivers count microjoules, for the card or else for its package.
std::optional<double> DrmSensors::read_watts(const Path& hwmon, double now) {
  if (const std::optional<int64_t> microwatts = first_number(hwmon, {"power1_average", "power1_input"}))
    return static_cast<double>(*microwatts) / 1e6;
  const std::optional<int64_t> microjoules = first_number(hwmon, {"energy1_input", "energy2_input"});
  if (!microjoules) return std::nullopt;
  const std::optional<Energy> before = std::exchange(energy_, Energy{*microjoules, now});
  if (!before || now <= before->time || *microjoules < before->microjoules) return std::nullopt;
  return static_cast<double>(*microjoules - before->microjoules) / 1e6 / (now - before->time);
}

}  // namespace lullwork
