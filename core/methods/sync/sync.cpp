// `sync` is ordinary data-parallel training. The crowd computes one batch's gradient, and the owner's optimisers take
// the step.
#include <algorithm>

#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/average/reducer.h"
#include "core/methods/chain/gradient_spec.h"

namespace lullwork {
namespace {

class SyncReducer : public AverageReducer {
 public:
  SyncReducer(const MethodConfig& config, const StoredChain& stored, double now, int64_t bits)
      : AverageReducer(config, stored, now), bits_(bits) {}

 private:
  Job job_for(const WorkWanted& /*wanted*/, const std::vector<int64_t>& slot_ids) const override {
    return PassJob{.model = chain_.head.model(config_), .rows = rows_of(slot_ids), .bits = bits_};
  }
  HeldResult held_from(const ResultArrived& result) const override {
    return {.blob = result.blobs.at("gradient"), .scores = training_scores(result)};
  }
  // A step that lacked a row would no longer be the same as a step of one process.
  double quorum() const override { return 1; }
  bool results_are_deltas() const override { return false; }

  Job aggregation_job(const HeldResults& gradients) const override {
    std::vector<int64_t> slot_ids;
    for (const auto& [unit, gradient] : gradients) std::ranges::copy(slots_of(unit), std::back_inserter(slot_ids));
    std::ranges::sort(slot_ids);
    return step_job(gradients, rows_of(slot_ids), bits_);
  }

  int64_t bits_;
};

class SyncSpec : public GradientSpec {
 public:
  std::string name() const override { return "sync"; }
  std::string summary() const override { return translate("methods", "Sync: exact, for a local network").text(); }

  std::vector<Setting> settings() override {
    return {integer_setting(
                "sync.bits", options_.bits, 8, 32,
                "Gradients are sent at 32 bits, which is exact, or at 8, which needs under a fifth of the traffic.")
                .as_fixed()};
  }

 private:
  ReducerFactory reducers() const override { return reducer_factory<SyncReducer>(options_.bits); }
};

}  // namespace

AnyMethodSpec sync_method() { return SyncSpec(); }

}  // namespace lullwork
