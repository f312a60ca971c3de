#include "core/methods/chain/harm.h"

#include <algorithm>
#include <cmath>

namespace lullwork {
namespace {

constexpr double trial_seconds = 5;
// The same rows are measured before and after an update, so few are needed. A trial of more than a tenth of a round's
// tokens is not worth the wait.
constexpr int64_t enough_tokens = 4096;
constexpr double min_share_of_loss = 0.005;

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size() - 1)));
}

}  // namespace

int64_t trial_rows(double seconds_a_row, int64_t context, int64_t round_tokens) {
  const int64_t wanted = std::max(enough_tokens, round_tokens / 10) / context;
  const double affordable = trial_seconds / std::max(seconds_a_row, 1e-9);
  return std::max<int64_t>(1, std::min(wanted, static_cast<int64_t>(affordable)));
}

double harm_allowed(double loss, std::vector<double> recent_changes) {
  const double least = min_share_of_loss * loss;
  if (recent_changes.empty()) return least;
  const double usual = quantile(recent_changes, 0.5);
  for (double& change : recent_changes) change = std::abs(change - usual);
  return std::max(least, usual + (4 * quantile(recent_changes, 0.5)));
}

std::vector<int64_t> harmful_units(const std::map<int64_t, double>& harms, double allowed) {
  std::vector<double> all;
  all.reserve(harms.size());
  for (const auto& [unit, harm] : harms) all.push_back(harm);
  // One honest delta alone is noisier than the mean, so each is compared with the better ones among the others.
  const double usual = all.size() < 2 ? 0 : std::max(0.0, quantile(all, 0.25));
  std::vector<int64_t> found;
  for (const auto& [unit, harm] : harms) {
    if (harm > allowed + (3 * usual)) found.push_back(unit);
  }
  return found;
}

}  // namespace lullwork
