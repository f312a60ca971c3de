#include "core/platform/linux/gpu_strangers.h"

#include <unistd.h>

#include "core/platform/linux/processes.h"

namespace lullwork {
namespace {

// How long the driver may go on listing a trainer that has ended.
constexpr double lingering_seconds = 3;

}  // namespace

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

// In a container the driver's ids may be the host's, which here name nothing or the wrong process. But a trainer never
// draws, and was not on the card before it started. Whatever else arrives while one runs could be that trainer.
std::vector<GpuUser> GpuStrangers::by_arrival(const GpuUsers& users) {
  // Asked after the driver, so a trainer that the driver listed has started by now.
  if (any_trainer_runs()) since_trainer_.emplace();
  const bool trainer_possible = since_trainer_ && since_trainer_->seconds() < lingering_seconds;
  std::vector<GpuUser> others;
  std::set<int64_t> strangers;
  for (const auto& [id, user] : users) {
    if (trainer_possible && !user.draws && !strangers_.contains(id)) continue;
    strangers.insert(id);
    others.push_back(user);
  }
  strangers_ = std::move(strangers);
  return others;
}

}  // namespace lullwork
