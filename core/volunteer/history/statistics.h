// These functions sum a volunteer's days into totals, streaks and milestones.
#pragma once

#include "core/volunteer/history/history.h"

namespace lullwork {

struct Milestone {
  std::string title;
  // The progress is from 0 to 1.
  double progress = 0;
  // The milestone was reached on this day. The day is empty until then.
  std::string day;
  // True for the nearest milestone of its kind that has not been reached.
  bool is_next = false;
};

// A streak is a run of days, each with an accepted unit.
struct Streaks {
  // The current streak holds for as long as its last day is today or yesterday.
  int64_t current = 0;
  int64_t longest = 0;
};

// The days must be in order.
Streaks streaks_of(const std::vector<DayUsage>& days, const std::string& today);

void add_to(DayUsage& total, const DayUsage& more);

// The result's `day` is empty.
DayUsage total_of(const std::vector<DayUsage>& days);

// Returns nothing without a power reading or without a price.
std::optional<double> cost_of(const DayUsage& usage, double price_per_kwh);

// The list always has the same milestones, in the same order.
std::vector<Milestone> milestones(const std::vector<DayUsage>& days, const std::string& today);

}  // namespace lullwork
