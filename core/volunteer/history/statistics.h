// Sums a volunteer's days into totals and milestones.
#pragma once

#include "core/volunteer/history/history.h"

namespace lullwork {

struct Milestone {
  std::string title;
  // The share of the way there, from 0 to 1.
  double progress = 0;
  // Empty until it is reached.
  std::string day;
};

void add_to(DayUsage& total, const DayUsage& more);

// With an empty `day`.
DayUsage total_of(const std::vector<DayUsage>& days);

// Absent without a reading or a price.
std::optional<double> cost_of(const DayUsage& usage, double price_per_kwh);

// Always the same ones, in the same order.
std::vector<Milestone> milestones(const std::vector<DayUsage>& days);

}  // namespace lullwork
