#include "core/volunteer/history/usage_meter.h"

#include <utility>

#include "core/volunteer/history/statistics.h"

namespace lullwork {
namespace {

constexpr double joules_per_kwh = 3.6e6;

std::string month_of(const std::string& day) { return day.substr(0, day.rfind('-')); }

}  // namespace

UsageMeter::UsageMeter(History& history) : history_(history) {
  for (const DayUsage& usage : history.days())
    bytes_by_month_[month_of(usage.day)] += usage.bytes_up + usage.bytes_down;
}

void UsageMeter::add_training(const std::string& day, double seconds, std::optional<double> watts) {
  DayUsage usage{.day = day, .seconds = seconds};
  if (watts) {
    usage.kwh = *watts * seconds / joules_per_kwh;
    usage.metered_seconds = seconds;
  }
  add(usage);
}

void UsageMeter::add_traffic(const std::string& day, const BytesMoved& moved) {
  if (moved.up + moved.down == 0) return;
  add({.day = day, .bytes_up = moved.up, .bytes_down = moved.down});
  const std::scoped_lock lock(mutex_);
  bytes_by_month_[month_of(day)] += moved.up + moved.down;
}

int64_t UsageMeter::bytes_in_month(const std::string& day) const {
  const std::scoped_lock lock(mutex_);
  const auto found = bytes_by_month_.find(month_of(day));
  return found == bytes_by_month_.end() ? 0 : found->second;
}

bool UsageMeter::save() {
  std::unique_lock lock(mutex_);
  const std::map<std::string, DayUsage> due = std::exchange(unsaved_, {});
  lock.unlock();
  for (const auto& [day, usage] : due) {
    try {
      history_.add_usage(usage);
    } catch (const Error&) {
      add(usage);
    }
  }
  return !due.empty();
}

void UsageMeter::add(const DayUsage& usage) {
  const std::scoped_lock lock(mutex_);
  add_to(unsaved_.try_emplace(usage.day, DayUsage{.day = usage.day}).first->second, usage);
}

}  // namespace lullwork
