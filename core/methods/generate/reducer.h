// Applies one event to a project of the method `generate`, whose crowd answers every prompt once with a fixed model.
#pragma once

#include "core/methods/rollouts/rollout_tracker.h"

namespace lullwork {

// A round of this method is one per cent of the work.
constexpr int64_t generation_rounds = 100;
// Nothing is trained, so this only says that the budget is rounded up to a whole row.
constexpr Recipe generation_recipe{.steps = 1, .rows_per_step = 1, .min_rows = 1};

struct GenerationState {
  RolloutState rollouts;
  PromptQueue queue;
  // No new prompt is handed out once the answers are expected to have this many tokens.
  int64_t token_budget = 0;
  RolloutTally accepted;
  // The accepted rollouts are in these blobs: a part for each unit, until enough parts are joined into a pack.
  std::vector<Hash> packs;
  std::vector<Hash> parts;
  int64_t tokens_in_parts = 0;
  // This many of the first parts are being packed.
  int64_t packing = 0;
  bool finished = false;

  static GenerationState decode(const std::string& text);
  static auto stored_keys() {
    using Self = GenerationState;
    return std::tuple(stored_as("rollouts", &Self::rollouts), stored_as("queue", &Self::queue),
                      stored_as("token_budget", &Self::token_budget), stored_as("accepted", &Self::accepted),
                      stored_as("packs", &Self::packs), stored_as("parts", &Self::parts),
                      stored_as("tokens_in_parts", &Self::tokens_in_parts), stored_as("packing", &Self::packing),
                      stored_as("finished", &Self::finished));
  }
};

class GenerationReducer : private RolloutConsumer {
 public:
  GenerationReducer(const MethodConfig& config, const RolloutOptions& options, const std::string& state, double now);

  Decision reduce(const Event& event);

 private:
  void on(const Started& started);
  void on(const TimePassed& /*passed*/) { tracker_.pass_time(); }
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result) { tracker_.take_result(result); }
  void on(const UnitLost& lost) { tracker_.take_loss(lost.unit); }
  void on(const ResultJudged& judged) { tracker_.take_judgement(judged); }
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RoundRestarted& restart);
  void on(const DroppedJobDone& dropped);
  // The method keeps no earlier rounds, so it has none to go back to or to give up.
  void on(const RolledBack& /*rollback*/) { on(RoundRestarted{}); }
  void on(const BlobLost& lost);
  void on(const QuotaExceeded& /*exceeded*/) {}

  std::optional<ModelRef> model_in_round(int64_t round) const override;
  void on_rollouts(int64_t unit, const GradedUnit& graded) override;
  void on_lost(const RolloutAssignment& assignment) override { state_.queue.requeued.push_back(assignment.span); }

  int64_t prompts_left() const;
  double share_done() const;
  int64_t round() const;
  void report_progress();

  const MethodConfig& config_;
  RolloutOptions options_;
  int64_t all_prompts_;
  Transition transition_;
  GenerationState state_;
  RolloutTracker tracker_;
};

}  // namespace lullwork
