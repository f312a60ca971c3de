// What a method that trains one model remembers between events, however it hands out the work.
#pragma once

#include <nlohmann/json.hpp>
#include "core/base/json.h"
#include "core/methods/method.h"

namespace lullwork {

// All that training needs in order to go on from the start of a round.
struct RestorePoint {
  // Rounds folded so far, which is also the index of the open one.
  int64_t round = 0;
  // In the rounds that are folded.
  int64_t steps_done = 0;
  int64_t folded_tokens = 0;
  // What the last fold made, but for its updates.
  NamedBlobs blobs;
  // The held-out loss on the curve's rows, once it has been measured.
  std::optional<double> loss;

  const Hash& weights() const { return blobs.at("weights"); }
  // Most models are one.
  std::vector<Hash> parts() const;
  std::optional<Hash> find(const std::string& name) const;
};

struct HeldDelta {
  // A delta or a gradient. Empty where the scores are the result.
  Hash blob;
  int64_t tokens = 0;
  // It is folded only if the round has nothing else, and then times this scale.
  bool doubted = false;
  double scale = 1;
  Scores scores;

  bool operator==(const HeldDelta&) const = default;
};

// By unit.
using HeldDeltas = std::map<int64_t, HeldDelta>;

// An update that is folded and not yet published.
struct Candidate {
  HeldDeltas deltas;
  // The fold's outputs, once it is done.
  NamedBlobs blobs;
  double loss = 0;
  // While culprits are sought: the loss with each unit's delta alone, and under unit 0 with none.
  std::map<int64_t, double> single_losses;
};

struct ChainState {
  RestorePoint head;
  // Oldest first. The latest also serves those who are still fetching its weights.
  std::vector<RestorePoint> kept;
  // The rounds after the head that a rollback has set aside, oldest first. They are deleted with the next update.
  std::vector<RestorePoint> undone;
  // The whole project's, with its extensions and in whole steps.
  int64_t target_tokens = 0;

  // Of the open round.
  HeldDeltas deltas;
  // From when the round closes until its update is published.
  std::optional<Candidate> candidate;
  // Culprits are sought once at most, so that the search cannot stall a round.
  bool searched = false;

  // Zero until the owner's trainer has been timed.
  int64_t trial_rows = 0;
  // The head's loss on those rows, and what the latest updates did to it.
  std::optional<double> trial_loss;
  std::vector<double> trial_changes;

  // When the owner's trainer last finished a job, and so turned to the next.
  double last_job_done = 0;
  double next_sample = 0;
  double next_measurement = 0;

  // Among the head and the kept rounds, the one with the lowest loss. The later round wins a tie.
  const RestorePoint& best() const;
  StateBlobs blobs() const;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldDelta, blob, tokens, doubted, scale, scores)

struct StoredChain {
  ChainState chain;
  // The method's own. Null before the start.
  Json work;

  template <class Work>
  Work work_as() const {
    return work.is_null() ? Work() : work.get<Work>();
  }
};

std::string encode_chain(const ChainState& chain, const Json& work);
StoredChain decode_chain(const std::string& text);

}  // namespace lullwork
