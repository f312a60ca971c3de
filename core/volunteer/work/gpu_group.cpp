#include "core/volunteer/work/gpu_group.h"

#include <algorithm>

#include "core/jobs/split_job.h"

namespace lullwork {
namespace {

// This is longer than a device's pause between two of its actions.
constexpr double membership_grace_seconds = 2;

}  // namespace

bool GpuGroup::Member::is_present() const { return busy || idle.seconds() < membership_grace_seconds; }

void GpuGroup::set_busy(const std::string& device, bool busy) {
  const std::scoped_lock lock(mutex_);
  if (const auto member = members_.find(device); member != members_.end())
    member->second = {member->second.speed, busy};
}

void GpuGroup::leave(const std::string& device) {
  const std::scoped_lock lock(mutex_);
  members_.erase(device);
}

bool GpuGroup::leads(const std::string& device, double speed) {
  const std::scoped_lock lock(mutex_);
  members_[device] = {std::max(speed, 1e-3)};
  if (!members_.contains(leader_) || !members_.at(leader_).is_present()) leader_ = device;
  return leader_ == device;
}

std::vector<std::string> GpuGroup::by_speed() const {
  std::vector<std::string> devices;
  for (const auto& [device, member] : members_) {
    if (member.is_present()) devices.push_back(device);
  }
  std::ranges::stable_sort(devices, std::greater(),
                           [&](const std::string& device) { return members_.at(device).speed; });
  devices.resize(std::min<size_t>(devices.size(), max_split));
  return devices;
}

std::vector<double> GpuGroup::speeds() const {
  const std::scoped_lock lock(mutex_);
  std::vector<double> speeds;
  for (const std::string& device : by_speed()) speeds.push_back(members_.at(device).speed);
  if (speeds.size() < 2) speeds.clear();
  return speeds;
}

std::shared_ptr<const GpuGroup::SharedUnit> GpuGroup::post(const std::string& device, SharedUnit unit) {
  const std::scoped_lock lock(mutex_);
  if (unit_) return nullptr;
  poster_ = device;
  parts_.assign(unit.parts.size(), {});
  unit_ = std::make_shared<const SharedUnit>(std::move(unit));
  changed_.notify_all();
  return unit_;
}

void GpuGroup::cancel(const std::shared_ptr<const SharedUnit>& unit) {
  std::stop_source(unit->cancellation).request_stop();
  const std::scoped_lock lock(mutex_);
  unit_.reset();
  parts_.clear();
}

bool GpuGroup::all_parts_done() const {
  return std::ranges::all_of(parts_, [](const Part& part) { return part.output.has_value(); });
}

std::optional<std::vector<JobOutput>> GpuGroup::outputs_of(const std::shared_ptr<const SharedUnit>& unit) const {
  const std::scoped_lock lock(mutex_);
  if (unit != unit_ || !all_parts_done()) return std::nullopt;
  std::vector<JobOutput> outputs;
  outputs.reserve(parts_.size());
  for (const Part& part : parts_) outputs.push_back(part.output.value_or(JobOutput()));
  return outputs;
}

double GpuGroup::fraction_done() const {
  const std::scoped_lock lock(mutex_);
  double done = 0;
  for (const Part& part : parts_) done += part.done / static_cast<double>(parts_.size());
  return done;
}

std::optional<GpuGroup::Claim> GpuGroup::claim(const std::string& device, double wait_seconds,
                                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto own_part = [&] {
    const std::vector<std::string> ranking = by_speed();
    const size_t rank = std::ranges::find(ranking, device) - ranking.begin();
    return rank < parts_.size() && parts_[rank].device.empty() ? rank : parts_.size();
  };
  changed_.wait_for(lock, stop, std::chrono::duration<double>(wait_seconds),
                    [&] { return unit_ && (own_part() < parts_.size() || (device == poster_ && all_parts_done())); });
  size_t part = own_part();
  if (part == parts_.size()) part = std::ranges::find(parts_, "", &Part::device) - parts_.begin();
  if (part == parts_.size() || stop.stop_requested()) return std::nullopt;
  parts_[part].device = device;
  return Claim{unit_, part};
}

GpuGroup::Part* GpuGroup::part_of(const Claim& claim) { return claim.unit == unit_ ? &parts_.at(claim.part) : nullptr; }

void GpuGroup::record_progress(const Claim& claim, double done) {
  const std::scoped_lock lock(mutex_);
  if (Part* const part = part_of(claim)) part->done = done;
}

void GpuGroup::end(const Claim& claim, std::optional<JobOutput> output) {
  const std::scoped_lock lock(mutex_);
  if (Part* const part = part_of(claim)) *part = output ? Part{part->device, 1, std::move(output)} : Part();
  changed_.notify_all();
}

}  // namespace lullwork
