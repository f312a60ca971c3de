// An EvolveReducer applies one event to the state of `evolve`. It hands out each generation's candidates and ranks
// their scores, and leaves the owner's part to a LeaderVerifier.
#pragma once

#include "core/methods/evolve/leader_verifier.h"

namespace lullwork {

class EvolveReducer {
 public:
  EvolveReducer(const SearchProblem& problem, EvolveState state, double now)
      : problem_(problem), transition_{problem.config, now}, state_(std::move(state)) {}
  // The parts of a reducer refer to each other.
  EvolveReducer(const EvolveReducer&) = delete;
  EvolveReducer& operator=(const EvolveReducer&) = delete;

  Decision reduce(const Event& event);

 private:
  void on(const Started& started);
  void on(const TimePassed& /*passed*/) {}
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result);
  void on(const UnitLost& lost);
  void on(const ResultJudged& /*judged*/) {}
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RoundRestarted& restart);
  // A search keeps no rounds that it could go back to or give up.
  void on(const RolledBack& /*rollback*/) {}
  void on(const BlobLost& /*lost*/) {}
  void on(const DroppedJobDone& /*dropped*/) {}
  void on(const QuotaExceeded& /*exceeded*/) {}

  Candidate* candidate_of(int64_t unit);
  void open_generation();
  void close_generation_if_ready();

  const SearchProblem& problem_;
  Transition transition_;
  EvolveState state_;
  LeaderVerifier verifier_{problem_, transition_, state_};
};

}  // namespace lullwork
