// One event's effect on the state of `evolve`. evolve.cpp runs a generation, and judging.cpp is the owner's part.
#pragma once

#include "core/methods/common/measuring.h"
#include "core/methods/evolve/state.h"

namespace lullwork {

// In the order of EvolveState::final_losses.
std::vector<Contender> contenders_of(const Parentage& parentage);

class EvolveReducer {
 public:
  EvolveReducer(const MethodConfig& plan, EvolveState state, double now)
      : plan_(plan), state_(std::move(state)), now_(now) {}

  void on(const Started& started);
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result);
  void on(const UnitLost& lost);
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RoundRestarted& restart);
  // It keeps no rounds to go back to or to give up.
  void on(const TimePassed& /*passed*/) {}
  void on(const RolledBack& /*rollback*/) {}
  void on(const BlobLost& /*lost*/) {}
  void on(const DroppedJobDone& /*dropped*/) {}
  void on(const ShortOfRoom& /*shortage*/) {}
  Decision finish();

 private:
  int64_t unit_tokens() const { return plan_.search.rows * plan_.model.context; }
  int64_t generation_tokens() const { return plan_.search.population * unit_tokens(); }
  ModelRef candidate(const Genes& genes) const;
  EvaluateJob scoring(const Genes& genes) const;
  Trial* trial_of(int64_t unit);
  void report_progress(bool finished);
  void lay_out_generation();
  void close_generation_if_ready();

  void begin_judging();
  void judge_next_claim();
  void note_true_score(double score);
  void note_leader(const Hash& weights);
  void measure_leader(bool has_changed);
  void end_judging();
  void queue_final_measurements();
  void note_final_loss(double loss);

  static constexpr const char* line_name = "main";

  const MethodConfig& plan_;
  EvolveState state_;
  double now_;
  Decision decision_;
};

}  // namespace lullwork
