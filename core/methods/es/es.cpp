#include "core/methods/es/es.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/methods/average/reducer.h"

namespace lullwork {
namespace {

// Every machine must rank it alike, and some treat a subnormal number as zero.
float rankable(double score) {
  return std::abs(score) < 1e-30 ? 0 : static_cast<float>(std::clamp(score, -1e29, 1e29));
}

// A lane is one pair. All are scored on the same rows, so that only their noise tells them apart.
class NoiseTurn : public AverageReducer {
 public:
  using AverageReducer::AverageReducer;

 private:
  int64_t rows_in_lane() const override { return 2 * plan_.noise.rows; }
  int64_t lanes_for(const CutRequest& request) const override { return std::min(rows_for(request), max_probed_pairs); }
  bool folds_deltas() const override { return false; }
  int64_t round_seed() const { return seed_at(chain_.head.round); }

  Job job_for(const WorkWanted& /*wanted*/, const std::vector<int64_t>& lanes) const override {
    const NoiseRules& rules = plan_.noise;
    EsEvaluateJob job{model_at(chain_.head), {}, round_seed(), lanes, rules.sigma, rules.score == "exact_match"};
    append_rows(job.rows, plan_.training, chain_.head.round * rules.rows, rules.rows);
    return job;
  }

  HeldDelta held_from(const ResultArrived& result) const override {
    HeldDelta held;
    for (size_t at = 0; at < 2 * lanes_of(result.unit).size(); ++at)
      held.scores[std::to_string(at)] = result.scores.at(std::to_string(at));
    return held;
  }

  Job fold_job(const HeldDeltas& results) const override {
    std::map<int64_t, float> known;
    std::vector<float> sorted;
    for (const auto& [unit, result] : results) {
      const std::vector<int64_t> pairs = lanes_of(unit);
      for (int64_t at = 0; at < 2 * std::ssize(pairs); ++at)
        known[(2 * pairs[at / 2]) + (at % 2)] = sorted.emplace_back(rankable(result.scores.at(std::to_string(at))));
    }
    std::ranges::sort(sorted);
    // A pair that is missing ties in the middle, and so moves nothing.
    std::vector<float> scores(2 * lane_count(), sorted[sorted.size() / 2]);
    for (const auto& [at, score] : known) scores[at] = score;
    if (plan_.noise.control == "shuffled") Random(~round_seed()).shuffle(scores);
    const double rate = plan_.noise.rate * round_schedule().rate_scales(chain_.head.round).at(0);
    return EsUpdateJob{chain_.head.weights(), {static_cast<uint64_t>(round_seed()), static_cast<float>(rate), scores}};
  }
};

}  // namespace

std::unique_ptr<Method> make_es(MethodConfig plan) { return std::make_unique<ChainMethod<NoiseTurn>>(std::move(plan)); }

}  // namespace lullwork
