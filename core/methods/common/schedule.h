// A Schedule divides a budget of tokens into rounds of steps, and gives each step its rows and learning rate.
#pragma once

#include "core/models/recipes/recipe.h"

namespace lullwork {

// Names a round, and counts the steps that came before it.
struct RoundStart {
  int64_t round = 0;
  int64_t step = 0;
};

class Schedule {
 public:
  // The budget is rounded up to a whole step. An extension can leave a short round in the middle of a project, so the
  // rounds are laid out from `start` on.
  Schedule(const Recipe& recipe, int64_t context, int64_t tokens, RoundStart start = {});

  int64_t rounds() const { return start_.round + ((total_steps_ - start_.step + recipe_.steps - 1) / recipe_.steps); }
  int64_t tokens() const { return total_steps_ * recipe_.rows_per_step * context_; }
  // Rounds count from zero, and only the last may be short.
  int64_t steps_in(int64_t round) const;
  int64_t first_row_of(int64_t round) const { return first_step_of(round) * recipe_.rows_per_step; }
  // Returns each step's factor on the learning rates: the project's warm-up and decay, times the unit's own ramp.
  std::vector<double> rate_scales(int64_t round) const;

 private:
  int64_t first_step_of(int64_t round) const { return start_.step + ((round - start_.round) * recipe_.steps); }

  Recipe recipe_;
  int64_t context_;
  int64_t total_steps_;
  RoundStart start_;
};

}  // namespace lullwork
