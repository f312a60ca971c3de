#include "core/methods/average/average.h"

#include "core/base/text/translation.h"
#include "core/methods/average/reducer.h"

namespace lullwork {
namespace {

class AverageMethod : public LocalTrainingMethod {
 public:
  using LocalTrainingMethod::LocalTrainingMethod;

  bool splits_units() const override { return true; }
};

}  // namespace

std::string AverageSpec::summary() const {
  return translate("methods", "Average: train every weight, the best for most crowds").text();
}

std::unique_ptr<Method> AverageSpec::make(MethodConfig config) const {
  return std::make_unique<AverageMethod>(std::move(config), reducer_factory<AverageReducer>());
}

// Devices ask in the same order in each round, and so get about the same slots.
std::vector<Hash> LocalTrainingMethod::upcoming_shards(const std::string& state, const Job& job) const {
  const ChainState chain = decode_chain(state).chain;
  const auto& unit = std::get<TrainJob>(job);
  const int64_t round_rows = config().recipe.rows_per_step * unit.steps();
  const int64_t rows_after_round = (chain.head.steps_done * config().recipe.rows_per_step) + round_rows;
  if (rows_after_round * config().model.context >= chain.target_tokens) return {};
  int64_t first_row = unit.rows.front().first;
  for (const RowRange& range : config().training) {
    if (range.shard == unit.rows.front().shard) break;
    first_row += range.count;
  }
  Rows next;
  append_rows(next, config().training, first_row + round_rows, row_count(unit.rows));
  return shards_of(next);
}

AnyMethodSpec average_method() { return AverageSpec(); }

}  // namespace lullwork
