// What the `evolve` method remembers between events.
#pragma once

#include <string>

#include "core/methods/evolve/cma.h"

namespace lullwork {

struct Trial {
  Genes genes;
  // Zero while nobody has it.
  int64_t unit = 0;
  double deadline = 0;
  int64_t times_overdue = 0;
  int64_t times_lost = 0;
  bool scored = false;
  // As its volunteer states it.
  double score = 0;
};

// The best candidate that the owner's own trainer has scored.
struct Leader {
  Genes genes;
  double score = 0;
  // The weights are still those of the one before.
  bool is_new = false;
  Hash weights;
  // On the sample of held-out rows, which chooses nothing.
  double loss = 0;
};

struct EvolveState {
  // Those that are over, and all.
  int64_t generation = 0;
  int64_t generations = 0;
  Cma search;
  // The open generation. Empty after the last.
  std::vector<Trial> trials;

  Leader leader;
  // Of the last generation, best first: those that claim to beat the leader, and are still to be scored again.
  std::vector<Trial> claims;
  // The owner's trainer is at work on the last generation. The open one does not close until it is done.
  bool judging = false;
  // Held-out losses at the end: of the leader, the uniform average, any base, and each parent.
  std::vector<double> final_losses;
  double next_sample = 0;
};

std::string encode_state(const EvolveState& state);
EvolveState decode_evolve_state(const std::string& text);

}  // namespace lullwork
