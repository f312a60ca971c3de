// A RolloutTracker takes each rollout unit through its life: a volunteer generates it, the server rewards it, and
// another volunteer verifies a sample of it. A referee decides where that volunteer objects, or where there is none.
#pragma once

#include "core/methods/common/transition.h"
#include "core/methods/rollouts/rollout_options.h"
#include "core/methods/rollouts/rollout_state.h"

namespace lullwork {

// A unit has at least this many rollouts, which keeps a device's batch from being tiny.
constexpr int64_t min_unit_rollouts = 16;

// The method that owns a tracker implements this.
class RolloutConsumer {
 public:
  virtual ~RolloutConsumer() = default;

  // Returns nothing if the weights of that round are no longer kept.
  virtual std::optional<ModelRef> model_in_round(int64_t round) const = 0;
  virtual void on_rollouts(int64_t unit, const GradedUnit& graded) = 0;
  // The unit ended without rollouts that the method could use.
  virtual void on_lost(const RolloutAssignment& assignment) = 0;
};

struct TrackerRules {
  RolloutOptions options;
  KeptRollouts keeps = KeptRollouts::all;
  // If true, a trusted volunteer's rollouts are delivered before they are verified.
  bool delivers_early = false;
};

// A tracker works within one transition.
class RolloutTracker {
 public:
  RolloutTracker(Transition& transition, RolloutState& state, const TrackerRules& rules, RolloutConsumer& consumer)
      : transition_(transition), state_(state), rules_(rules), consumer_(consumer) {}

  double answer_tokens() const {
    return state_.answer_tokens > 0 ? state_.answer_tokens : rules_.options.assumed_answer_tokens();
  }
  // Returns the tokens that a device is expected to process for one prompt with all its answers.
  double group_tokens(bool held_out = false) const;
  // Returns how many prompts the device answers in this time, within the limits of a unit.
  int64_t prompts_for(const WorkWanted& wanted, double seconds, bool held_out = false) const;
  // A unit has enough prompts that verifying one rollout, with its prompt, costs no more than the verified share.
  int64_t min_prompts(bool held_out = false) const;
  // Counts the rollouts of training prompts that have been handed out and not yet delivered.
  int64_t undelivered_rollouts() const;
  bool is_idle() const { return state_.generating.empty() && state_.grading.empty() && state_.graded.empty(); }

  // Returns true, with the reason in the decision, if the device is too slow or if the server has fallen behind.
  bool refuses(const WorkWanted& wanted);
  // `credit_round` is the round in which the unit's credit is due.
  void offer_rollouts(const WorkWanted& wanted, RolloutAssignment assignment, int64_t credit_round);
  // Offers the samples that wait, if they are enough for a unit, if one is urgent, or if the device is otherwise idle.
  // Samples from the round whose weights the device holds come first, since they need no download.
  bool offer_verification(const WorkWanted& wanted, int64_t round, bool is_otherwise_idle,
                          std::optional<int64_t> held_round = {});
  void refuse(const WorkWanted& wanted, std::string reason);

  // These three return false if the event is not about one of the tracker's units.
  bool take_result(const ResultArrived& result);
  bool take_loss(int64_t unit);
  bool take_grades(const OwnerJobDone& done);
  void take_judgement(const ResultJudged& judged);
  void pass_time();

  // Gives up the units that have no rewards yet and match. With `withdraws`, their leases are ended too.
  void abandon_if(const std::function<bool(const RolloutAssignment&)>& is_unwanted, bool withdraws = true);
  // Gives up one unit that is overdue, and returns false if there is none.
  bool abandon_an_overdue_unit();
  // Gives up everything, after the coordinator has dropped all leases and jobs.
  void abandon_all();

 private:
  int64_t samples(bool held_out) const { return held_out ? 1 : rules_.options.samples; }
  // Returns how many rollouts may be verified for each prompt.
  double verified_per_prompt(bool held_out) const;
  Rows prompts_of(const RolloutAssignment& assignment) const;
  void queue_grading(int64_t unit, const RolloutAssignment& assignment, const Hash& rollouts);
  std::optional<VerifyJob> verification_of(const std::vector<int64_t>& units) const;
  std::vector<int64_t> samples_for(const WorkWanted& wanted, std::optional<int64_t> only_round) const;
  // Returns 1 for a sample that has waited as long as samples should gather for a unit, and more if it is overdue.
  double urgency_of(int64_t unit, int64_t round) const;
  void take_verification(const ResultArrived& result, const std::vector<int64_t>& units);
  void call_referee(int64_t unit, const std::string& doubt);
  void deliver(int64_t unit, GradedUnit& graded);
  void show(std::string example);
  // Ends the life of a graded unit.
  void settle(int64_t unit, bool is_accepted);

  Transition& transition_;
  RolloutState& state_;
  TrackerRules rules_;
  RolloutConsumer& consumer_;
};

}  // namespace lullwork
