#include "core/volunteer/history/statistics.h"

#include <algorithm>

#include "core/base/text/translation.h"

namespace lullwork {

void add_to(DayUsage& total, const DayUsage& more) {
  total.tokens += more.tokens;
  total.units += more.units;
  total.seconds += more.seconds;
  if (more.kwh) total.kwh = total.kwh.value_or(0) + *more.kwh;
  total.metered_seconds += more.metered_seconds;
  total.bytes_up += more.bytes_up;
  total.bytes_down += more.bytes_down;
}

DayUsage total_of(const std::vector<DayUsage>& days) {
  DayUsage total;
  for (const DayUsage& day : days) add_to(total, day);
  return total;
}

std::optional<double> cost_of(const DayUsage& usage, double price_per_kwh) {
  if (!usage.kwh || price_per_kwh <= 0) return std::nullopt;
  return *usage.kwh * price_per_kwh;
}

std::vector<Milestone> milestones(const std::vector<DayUsage>& days) {
  const auto toward = [&](const Phrase& title, auto DayUsage::* member, double goal) {
    Milestone milestone{title.text()};
    double sum = 0;
    for (const DayUsage& day : days) {
      sum += static_cast<double>(day.*member);
      if (sum >= goal && milestone.day.empty()) milestone.day = day.day;
    }
    milestone.progress = std::min(1.0, sum / goal);
    return milestone;
  };
  return {toward(translate("milestones", "First unit"), &DayUsage::units, 1),
          toward(translate("milestones", "A million tokens"), &DayUsage::tokens, 1e6),
          toward(translate("milestones", "Ten hours lent"), &DayUsage::seconds, 10 * 3600.0),
          toward(translate("milestones", "A thousand units"), &DayUsage::units, 1000),
          toward(translate("milestones", "A billion tokens"), &DayUsage::tokens, 1e9),
          toward(translate("milestones", "A thousand hours lent"), &DayUsage::seconds, 1000 * 3600.0)};
}

}  // namespace lullwork
