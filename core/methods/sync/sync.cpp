#include "core/methods/sync/sync.h"

#include <algorithm>

#include "core/methods/average/reducer.h"

namespace lullwork {
namespace {

class SyncTurn : public AverageReducer {
 public:
  using AverageReducer::AverageReducer;

 private:
  Job job_for(const WorkWanted& /*wanted*/, const std::vector<int64_t>& lanes) const override {
    return PassJob{.model = model_at(chain_.head), .rows = rows_of(lanes), .bits = plan_.split.bits};
  }
  HeldDelta held_from(const ResultArrived& result) const override { return {result.blobs.at("gradient")}; }
  // With a row missing, it would no longer be the same training.
  double quorum() const override { return 1; }
  bool folds_deltas() const override { return false; }

  Job fold_job(const HeldDeltas& gradients) const override {
    std::vector<int64_t> lanes;
    for (const auto& [unit, gradient] : gradients) std::ranges::copy(lanes_of(unit), std::back_inserter(lanes));
    std::ranges::sort(lanes);
    return step_job(gradients, rows_of(lanes));
  }
};

}  // namespace

std::unique_ptr<Method> make_sync(MethodConfig plan) { return std::make_unique<GradientMethod<SyncTurn>>(std::move(plan)); }

}  // namespace lullwork
