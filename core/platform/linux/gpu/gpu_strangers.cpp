#include "core/platform/linux/gpu/gpu_strangers.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/platform/linux/processes.h"

namespace lullwork {
namespace {

// The driver may go on listing a trainer for this long after the trainer has ended.
constexpr double lingering_seconds = 3;

}  // namespace

GpuStrangers::GpuStrangers(bool in_container, std::string uuid) : in_container_(in_container) {
  if (uuid.starts_with("GPU")) uuid.erase(0, 3);
  std::erase(uuid, '-');
  vulkan_device_ = "vulkan:" + lower_case(uuid);
}

std::vector<GpuUser> GpuStrangers::among(const GpuUsers& users) {
  return in_container_ ? by_arrival(users) : by_id(users);
}

std::vector<GpuUser> GpuStrangers::by_id(const GpuUsers& users) {
  std::vector<GpuUser> others;
  std::set<int64_t> ours;
  for (const auto& [id, user] : users) {
    const Process process = read_process(id);
    const bool ended_trainer = process.short_name.empty() && ours_.contains(id);
    if (id == ::getpid() || process.is_trainer() || ended_trainer) {
      ours.insert(id);
    } else {
      others.push_back(user);
      others.back().program = process.program;
    }
  }
  ours_ = std::move(ours);
  return others;
}

// NVML lists a Vulkan trainer among the graphics processes, so each such trainer accounts for one new graphics process.
bool GpuStrangers::claim_for_vulkan_trainer() {
  for (auto& [id, has_claimed] : vulkan_trainers_) {
    if (!std::exchange(has_claimed, true)) return true;
  }
  return false;
}

// In a container the driver may report the host's process ids, which name nothing or the wrong process here. Two facts
// help instead: a CUDA trainer is never a graphics process, and no trainer was on the card before it started. Any other
// process that appears while a trainer runs could be that trainer.
std::vector<GpuUser> GpuStrangers::by_arrival(const GpuUsers& users) {
  // The trainers are listed after the driver was read, so every trainer that the driver reported has started by now.
  std::map<int64_t, bool> vulkan_trainers;
  for (const int64_t id : running_trainers()) {
    since_trainer_.emplace();
    if (vulkan_trainers_.contains(id) || std::ranges::count(read_process(id).arguments, vulkan_device_) > 0)
      vulkan_trainers[id] = vulkan_trainers_[id];
  }
  vulkan_trainers_ = std::move(vulkan_trainers);
  const bool trainer_possible = since_trainer_ && since_trainer_->seconds() < lingering_seconds;
  std::vector<GpuUser> others;
  std::set<int64_t> strangers;
  std::set<int64_t> ours;
  for (const auto& [id, user] : users) {
    const bool may_be_ours = trainer_possible && !strangers_.contains(id);
    if (may_be_ours && !user.draws) continue;
    if (may_be_ours && (ours_.contains(id) || claim_for_vulkan_trainer())) {
      ours.insert(id);
      continue;
    }
    strangers.insert(id);
    others.push_back(user);
  }
  strangers_ = std::move(strangers);
  ours_ = std::move(ours);
  return others;
}

}  // namespace lullwork
