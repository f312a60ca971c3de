// Holds what the method `evolve` remembers between events.
#pragma once

#include <string>

#include "core/base/hex_id.h"
#include "core/methods/evolve/cma.h"

namespace lullwork {

struct Candidate {
  Genes genes;
  // The id is zero while no device has the candidate.
  int64_t unit = 0;
  double deadline = 0;
  int64_t times_overdue = 0;
  int64_t times_lost = 0;
  bool scored = false;
  // This is the loss that the volunteer has reported.
  double score = 0;

  static auto stored_keys() {
    using Self = Candidate;
    return std::tuple(stored_as("genes", &Self::genes), stored_as("unit", &Self::unit),
                      stored_as("deadline", &Self::deadline), stored_as("times_overdue", &Self::times_overdue),
                      stored_as("times_lost", &Self::times_lost), stored_as("scored", &Self::scored),
                      stored_as("score", &Self::score));
  }
};

// The leader is the best candidate that the owner's own trainer has scored.
struct Leader {
  Genes genes;
  double score = 0;
  // True while `weights` still belong to the previous leader.
  bool is_new = false;
  Hash weights;
  // This loss is on the curve's held-out rows. It is only reported, and has no part in the search.
  double loss = 0;

  static auto stored_keys() {
    using Self = Leader;
    return std::tuple(stored_as("genes", &Self::genes), stored_as("score", &Self::score),
                      stored_as("is_new", &Self::is_new), stored_as("weights", &Self::weights),
                      stored_as("loss", &Self::loss));
  }
};

struct EvolveState {
  // These count the generations that are over, and all generations.
  int64_t generation = 0;
  int64_t generations = 0;
  Cma search;
  // These candidates form the open generation. There are none after the last generation.
  std::vector<Candidate> candidates;

  Leader leader;
  // These candidates of the last generation claim to beat the leader, and wait to be scored again. The best is first.
  std::vector<Candidate> claims;
  // True while the owner's trainer verifies the last generation. The open one does not close until that is done.
  bool verifying = false;
  // These are the held-out losses at the end, in the order of contenders_of().
  std::vector<double> final_losses;
  double next_sample = 0;

  static auto stored_keys() {
    using Self = EvolveState;
    return std::tuple(stored_as("generation", &Self::generation), stored_as("generations", &Self::generations),
                      stored_as("search", &Self::search), stored_as("trials", &Self::candidates),
                      stored_as("leader", &Self::leader), stored_as("claims", &Self::claims),
                      stored_as("judging", &Self::verifying), stored_as("final_losses", &Self::final_losses),
                      stored_as("next_sample", &Self::next_sample));
  }
};

std::string encode_evolve_state(const EvolveState& state);
// Empty text gives the state of a project that has not started.
EvolveState decode_evolve_state(const std::string& text);

}  // namespace lullwork
