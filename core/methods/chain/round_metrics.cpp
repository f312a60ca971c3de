#include "core/methods/chain/round_metrics.h"

#include <algorithm>
#include <array>

namespace lullwork {
namespace {

constexpr std::array<const char*, 2> reported_scores = {"loss", "gradient_norm"};

std::optional<double> median_score(const HeldResults& results, const std::string& name) {
  std::multimap<double, int64_t> tokens_by_score;
  int64_t total = 0;
  for (const auto& [unit, result] : results) {
    if (!result.scores.contains(name)) continue;
    tokens_by_score.emplace(result.scores.at(name), result.tokens);
    total += result.tokens;
  }
  int64_t passed = 0;
  for (const auto& [score, tokens] : tokens_by_score) {
    passed += tokens;
    if (2 * passed >= total) return score;
  }
  return std::nullopt;
}

}  // namespace

Scores training_scores(const ResultArrived& result) {
  Scores scores;
  for (const char* name : reported_scores) {
    if (result.scores.contains(name)) scores[name] = result.scores.at(name);
  }
  return scores;
}

std::vector<Metric> round_metrics(int64_t round, const HeldResults& results, const OptimiserSettings& optimiser,
                                  const std::vector<double>& rate_scales) {
  std::vector<Metric> metrics;
  for (const std::string name : reported_scores) {
    if (const std::optional<double> median = median_score(results, name))
      metrics.push_back({round, "train/" + name, *median});
  }
  // Each unit ramps its rate up, so the largest scale is the one that shows the project's schedule.
  if (!rate_scales.empty())
    metrics.push_back({round, "train/learning_rate", optimiser.muon_rate * std::ranges::max(rate_scales)});
  return metrics;
}

}  // namespace lullwork
