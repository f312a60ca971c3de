// A LeaderVerifier has the owner's trainer score each claimed record again before it believes it. It publishes the
// leader, and at the end compares the winner with the other contenders on held-out rows.
#pragma once

#include "core/methods/common/transition.h"
#include "core/methods/evolve/search_problem.h"

namespace lullwork {

// Lists the winner, the uniform average, the base if it has a name, and each parent.
std::vector<Contender> contenders_of(const Parentage& parentage);

class LeaderVerifier {
 public:
  LeaderVerifier(const SearchProblem& problem, Transition& transition, EvolveState& state)
      : problem_(problem), config_(problem.config), transition_(transition), state_(state) {}

  // Starts on the state's claims. EvolveState::verifying is true until all the work that follows from them is done.
  void begin();
  // Queues the verification's jobs again, after they have been dropped.
  void resume();
  void record_job(const OwnerJobDone& done);

 private:
  void verify_next_claim();
  void record_true_score(double score);
  void publish_leader(const Hash& weights);
  void measure_leader(bool has_changed);
  void finish();
  void queue_final_measurements();
  void record_final_loss(double loss);
  LossPoint point_with(double loss) const;

  const SearchProblem& problem_;
  const MethodConfig& config_;
  Transition& transition_;
  EvolveState& state_;
};

}  // namespace lullwork
