#include "core/volunteer/history/statistics.h"

#include <algorithm>
#include <chrono>

#include "core/base/text/parsing.h"
#include "core/base/text/translation.h"

namespace lullwork {
namespace {

// Counts the days since 1970 of a day such as "2026-12-25".
int64_t day_number(std::string_view day) {
  const auto part = [&](size_t first, size_t digits) {
    return static_cast<int>(parse_integer(day.substr(std::min(first, day.size()), digits)).value_or(0));
  };
  return std::chrono::sys_days(std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2)).time_since_epoch().count();
}

// Returns for each day the length of the streak that ends with it.
std::vector<double> streak_lengths(const std::vector<DayUsage>& days) {
  std::vector<double> lengths(days.size());
  for (size_t i = 0; i < days.size(); ++i) {
    const bool follows = i > 0 && day_number(days[i - 1].day) + 1 == day_number(days[i].day);
    if (days[i].units > 0) lengths[i] = (follows ? lengths[i - 1] : 0) + 1;
  }
  return lengths;
}

template <class Number>
std::vector<double> running_sums(const std::vector<DayUsage>& days, Number DayUsage::* member) {
  std::vector<double> sums;
  sums.reserve(days.size());
  for (const DayUsage& day : days) sums.push_back((sums.empty() ? 0 : sums.back()) + static_cast<double>(day.*member));
  return sums;
}

}  // namespace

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

Streaks streaks_of(const std::vector<DayUsage>& days, const std::string& today) {
  const std::vector<double> lengths = streak_lengths(days);
  Streaks streaks;
  for (size_t i = 0; i < days.size(); ++i) {
    const auto length = static_cast<int64_t>(lengths[i]);
    streaks.longest = std::max(streaks.longest, length);
    if (length > 0 && day_number(days[i].day) + 1 >= day_number(today)) streaks.current = length;
  }
  return streaks;
}

std::vector<Milestone> milestones(const std::vector<DayUsage>& days, const std::string& today) {
  std::vector<Milestone> all;
  // `values` has the figure that counts towards the goals, as it stood on each day. `now` is given if the last day may
  // not tell it.
  const auto add_kind = [&](const std::vector<double>& values, std::initializer_list<std::pair<Phrase, double>> goals,
                            std::optional<double> now = {}) {
    bool earlier_is_reached = true;
    for (const auto& [title, goal] : goals) {
      const auto first = std::ranges::find_if(values, [&](double value) { return value >= goal; });
      const bool reached = first != values.end();
      const double so_far = now.value_or(values.empty() ? 0 : values.back());
      all.push_back({title.text(), reached ? 1 : so_far / goal, reached ? days[first - values.begin()].day : "",
                     earlier_is_reached && !reached});
      earlier_is_reached = reached;
    }
  };
  add_kind(running_sums(days, &DayUsage::units), {{translate("milestones", "First unit"), 1},
                                                  {translate("milestones", "Ten units"), 10},
                                                  {translate("milestones", "Fifty units"), 50},
                                                  {translate("milestones", "250 units"), 250},
                                                  {translate("milestones", "A thousand units"), 1000},
                                                  {translate("milestones", "Ten thousand units"), 1e4}});
  add_kind(running_sums(days, &DayUsage::seconds), {{translate("milestones", "An hour lent"), 3600},
                                                    {translate("milestones", "Ten hours lent"), 10 * 3600},
                                                    {translate("milestones", "Thirty hours lent"), 30 * 3600},
                                                    {translate("milestones", "A hundred hours lent"), 100 * 3600},
                                                    {translate("milestones", "A thousand hours lent"), 1000 * 3600}});
  add_kind(streak_lengths(days),
           {{translate("milestones", "Three days in a row"), 3},
            {translate("milestones", "A week in a row"), 7},
            {translate("milestones", "Thirty days in a row"), 30},
            {translate("milestones", "A hundred days in a row"), 100}},
           static_cast<double>(streaks_of(days, today).current));
  add_kind(running_sums(days, &DayUsage::tokens),
           {{translate("milestones", "100,000 tokens, the length of a novel"), 1e5},
            {translate("milestones", "A million tokens"), 1e6},
            {translate("milestones", "Ten million tokens"), 1e7},
            {translate("milestones", "A hundred million tokens"), 1e8},
            {translate("milestones", "A billion tokens"), 1e9},
            {translate("milestones", "Ten billion tokens"), 1e10}});
  return all;
}

}  // namespace lullwork
