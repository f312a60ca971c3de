// An ExpertsReducer applies one event to the state of `experts`. It carries out rollbacks itself, and passes the other
// events to the dispatcher, the chains and the rounds.
#pragma once

#include "core/methods/experts/chains.h"
#include "core/methods/experts/rounds.h"

namespace lullwork {

// Returns how many steps each expert gets from a budget of this many tokens.
int64_t steps_per_expert(const MethodConfig& config, int64_t tokens);

class ExpertsReducer {
 public:
  // The reducer changes the state in place, and leaves it to the caller to encode.
  ExpertsReducer(const MethodConfig& config, const Mixing& mixing, ExpertsState& state, double now)
      : transition_{config, now},
        state_(state),
        rounds_(transition_, state, mixing),
        chains_(transition_, state, rounds_) {}
  // The parts of a reducer refer to each other.
  ExpertsReducer(const ExpertsReducer&) = delete;
  ExpertsReducer& operator=(const ExpertsReducer&) = delete;

  Decision reduce(const Event& event);

 private:
  void on(const Started& started);
  void on(const TimePassed& /*passed*/) {}
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result) { chains_.take_result(result); }
  void on(const UnitLost& lost) { chains_.lose_unit(lost.unit); }
  void on(const ResultJudged& /*judged*/) {}
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RolledBack& rollback);
  void on(const BlobLost& lost);
  void on(const RoundRestarted& restart);
  void on(const DroppedJobDone& dropped);
  void on(const QuotaExceeded& exceeded);

  Transition transition_;
  ExpertsState& state_;
  ExpertRounds rounds_;
  ExpertChains chains_;
};

}  // namespace lullwork
