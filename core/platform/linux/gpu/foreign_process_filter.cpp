#include "core/platform/linux/gpu/foreign_process_filter.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/platform/linux/processes.h"

namespace lullwork {
namespace {

// The driver may go on listing a trainer for this long after the trainer has ended.
constexpr double trainer_linger_seconds = 3;

}  // namespace

ForeignProcessFilter::ForeignProcessFilter(bool in_container, std::string uuid) : in_container_(in_container) {
  if (uuid.starts_with("GPU")) uuid.erase(0, 3);
  std::erase(uuid, '-');
  vulkan_device_ = "vulkan:" + lower_case(uuid);
}

std::vector<GpuProcess> ForeignProcessFilter::filter(const GpuProcesses& processes) {
  return in_container_ ? filter_by_start_time(processes) : filter_by_id(processes);
}

std::vector<GpuProcess> ForeignProcessFilter::filter_by_id(const GpuProcesses& processes) {
  std::vector<GpuProcess> other_processes;
  std::set<int64_t> own_ids;
  for (const auto& [id, process] : processes) {
    const ProcessInfo info = read_process(id);
    const bool ended_trainer = info.comm.empty() && own_ids_.contains(id);
    if (id == ::getpid() || info.is_trainer() || ended_trainer) {
      own_ids.insert(id);
    } else {
      other_processes.push_back(process);
      other_processes.back().program = info.program;
    }
  }
  own_ids_ = std::move(own_ids);
  return other_processes;
}

// NVML lists a Vulkan trainer among the graphics processes, so each such trainer accounts for one new graphics process.
bool ForeignProcessFilter::claim_for_vulkan_trainer() {
  for (auto& [id, has_claimed] : vulkan_trainers_) {
    if (!std::exchange(has_claimed, true)) return true;
  }
  return false;
}

// In a container the driver may report the host's process ids, which name nothing or the wrong process here. Two facts
// help instead: a CUDA trainer is never a graphics process, and no trainer was on the card before it started. Any other
// process that appears while a trainer runs could be that trainer.
std::vector<GpuProcess> ForeignProcessFilter::filter_by_start_time(const GpuProcesses& processes) {
  // The trainers are listed after the driver was read, so every trainer that the driver reported has started by now.
  std::map<int64_t, bool> vulkan_trainers;
  for (const int64_t id : running_trainers()) {
    since_trainer_.emplace();
    if (vulkan_trainers_.contains(id) || std::ranges::count(read_process(id).arguments, vulkan_device_) > 0)
      vulkan_trainers[id] = vulkan_trainers_[id];
  }
  vulkan_trainers_ = std::move(vulkan_trainers);
  const bool trainer_possible = since_trainer_ && since_trainer_->seconds() < trainer_linger_seconds;
  std::vector<GpuProcess> other_processes;
  std::set<int64_t> foreign_ids;
  std::set<int64_t> own_ids;
  for (const auto& [id, process] : processes) {
    const bool may_be_ours = trainer_possible && !foreign_ids_.contains(id);
    if (may_be_ours && !process.uses_graphics) continue;
    if (may_be_ours && (own_ids_.contains(id) || claim_for_vulkan_trainer())) {
      own_ids.insert(id);
      continue;
    }
    foreign_ids.insert(id);
    other_processes.push_back(process);
  }
  foreign_ids_ = std::move(foreign_ids);
  own_ids_ = std::move(own_ids);
  return other_processes;
}

}  // namespace lullwork
