#include "core/coordinator/health/divergence.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A rise must exceed both a fraction of the best loss and a number of nats, because a loss near zero doubles by chance.
bool has_risen(const LossPoint& point, const LossPoint& best, double fraction, double nats) {
  return point.round > best.round && point.loss - best.loss > std::max(fraction * best.loss, nats);
}

}  // namespace

std::optional<std::string> divergence_in(const std::vector<LossPoint>& latest, const LossPoint& best) {
  const auto is_high = [&](const LossPoint& point) { return has_risen(point, best, 0.25, 0.5); };
  const bool has_stayed_high = std::ssize(latest) >= lasting_measurements && std::ranges::all_of(latest, is_high);
  const LossPoint& last = latest.at(0);
  if (!has_stayed_high && !has_risen(last, best, 1, 2)) return std::nullopt;
  return formatted("The held-out loss rose from {:.3f} in round {} to {:.3f} in round {}.", best.loss, best.round,
                   last.loss, last.round);
}

}  // namespace lullwork
