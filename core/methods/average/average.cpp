#include "core/methods/average/average.h"

#include "core/base/text/translation.h"
#include "core/methods/average/reducer.h"
#include "core/methods/common/sizing.h"

namespace lullwork {
namespace {

class AverageMethod : public LocalTrainingMethod {
 public:
  using LocalTrainingMethod::LocalTrainingMethod;

  bool splits_units() const override { return true; }
  bool can_be_drafted() const override { return true; }
  std::optional<ExpectedAggregation> expected_aggregation(const std::string& state) const override {
    return AverageReducer(config(), decode_chain(state), 0).expected_aggregation();
  }
};

}  // namespace

std::string AverageSpec::summary() const {
  return translate("methods", "Average: train every weight, the best for most crowds").text();
}

std::unique_ptr<Method> AverageSpec::make(MethodConfig config) const {
  return std::make_unique<AverageMethod>(std::move(config), reducer_factory<AverageReducer>());
}

SizingSteps AverageSpec::sizing_steps(TrainingSettings& settings, const StartingPoint& start) {
  return {[&] { use_default_recipe(settings, start); }, [&] { settings.recipe = start.widened_recipe(settings); }};
}

// A few slots change hands in each round. If a shard holds only one slot's rows, their new device fetches only those.
ShardSizing AverageSpec::shard_sizing(const TrainingSettings& settings) const {
  constexpr int64_t min_shard_bytes = 48 << 10;
  constexpr int64_t max_shards = 1 << 16;
  const ShardSizing by_unit = MethodSpec::shard_sizing(settings);
  const int64_t slot_rows = settings.recipe.steps;
  const int64_t slots = std::max(min_shard_bytes / shard_bytes(settings.model, slot_rows),
                                 settings.tokens / (max_shards * slot_rows * settings.model.context)) +
                        1;
  return {by_unit.token_budget, std::min(by_unit.rows_per_shard, slots * slot_rows)};
}

Workload AverageSpec::workload(const TrainingSettings& settings, int64_t model_bytes) const {
  Workload workload = MethodSpec::workload(settings, model_bytes);
  workload.shard_rows = shard_sizing(settings).rows_per_shard;
  return workload;
}

// A device gets about the same slots in each round.
std::vector<Hash> LocalTrainingMethod::upcoming_shards(const std::string& state, const Job& job) const {
  const ChainState chain = decode_chain(state).chain;
  const auto& unit = std::get<TrainJob>(job);
  const int64_t round_rows = config().recipe.rows_per_step * unit.steps();
  const int64_t rows_after_round = (chain.head.steps_done * config().recipe.rows_per_step) + round_rows;
  if (rows_after_round * config().model.context >= chain.target_tokens) return {};
  Rows next;
  int64_t rows_before = 0;
  for (const RowRange& range : config().training) {
    // Once data has been added, a shard may be cut into several ranges.
    for (const RowRange& own : unit.rows) {
      if (own.shard != range.shard || own.first < range.first || own.first >= range.first + range.count) continue;
      append_rows(next, config().training, rows_before + own.first - range.first + round_rows, own.count);
    }
    rows_before += range.count;
  }
  return shards_of(next);
}

AnyMethodSpec average_method() { return AverageSpec(); }

}  // namespace lullwork
