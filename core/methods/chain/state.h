// Holds what a method that trains one model remembers between events, however it hands out the work.
#pragma once

#include <memory>

#include "core/methods/common/state_json.h"
#include "core/methods/method.h"

namespace lullwork {

// Holds all that training needs in order to go on from the start of a round.
struct RestorePoint {
  // This counts the aggregated rounds, and so is also the index of the open round.
  int64_t round = 0;
  // These two count the steps and tokens of the aggregated rounds.
  int64_t steps_done = 0;
  int64_t aggregated_tokens = 0;
  // These are the outputs of the last aggregation, without its updates.
  NamedBlobs blobs;
  // This is the held-out loss on the curve's rows, once it has been measured.
  std::optional<double> loss;

  // Returns a point that has only blobs, which are those of an aggregation's outputs that are not updates.
  static RestorePoint from_outputs(NamedBlobs outputs);

  const Hash& weights() const { return blobs.at("weights"); }
  // Returns the snapshots that together hold the weights. Only a model in stages has more than one.
  std::vector<Hash> parts() const;
  ModelRef model(const MethodConfig& config) const;
  std::optional<Hash> find(const std::string& name) const;

  std::optional<double> measured_loss() const { return loss; }
  std::vector<Hash> hashes() const;
  bool needs(const Hash& hash) const;

  static auto stored_keys() {
    using Self = RestorePoint;
    return std::tuple(stored_as("round", &Self::round), stored_as("steps_done", &Self::steps_done),
                      stored_as("folded_tokens", &Self::aggregated_tokens), stored_as("blobs", &Self::blobs),
                      stored_as("loss", &Self::loss));
  }
};

// A HeldResult is a unit's result that waits to be aggregated.
struct HeldResult {
  // The blob is a delta or a gradient. It is empty if the scores are the result.
  Hash blob;
  int64_t tokens = 0;
  // A doubted result is aggregated only if the round has no other kind, and is then multiplied by the scale.
  bool doubted = false;
  double scale = 1;
  Scores scores;

  bool operator==(const HeldResult&) const = default;
  static auto stored_keys() {
    using Self = HeldResult;
    return std::tuple(stored_as("blob", &Self::blob), stored_as("tokens", &Self::tokens),
                      stored_as("doubted", &Self::doubted), stored_as("scale", &Self::scale),
                      stored_as("scores", &Self::scores));
  }
};

// The keys are the ids of units.
using HeldResults = std::map<int64_t, HeldResult>;

// A PendingUpdate is being aggregated or tried, and is not published yet.
struct PendingUpdate {
  HeldResults results;
  // These are the aggregation's outputs, once it is done.
  NamedBlobs blobs;
  double loss = 0;
  // While harmful deltas are sought, this has the loss with each unit's delta alone. Unit 0 has the loss with none.
  std::map<int64_t, double> single_losses;

  static auto stored_keys() {
    using Self = PendingUpdate;
    return std::tuple(stored_as("deltas", &Self::results), stored_as("blobs", &Self::blobs),
                      stored_as("loss", &Self::loss), stored_as("single_losses", &Self::single_losses));
  }
};

struct ChainState {
  RestorePoint head;
  // The oldest round is first. The latest one also serves volunteers who are still fetching its weights.
  std::vector<RestorePoint> kept;
  // A rollback has set aside these rounds after the head, oldest first. They are deleted with the next update.
  std::vector<RestorePoint> undone;
  // This is the whole project's budget, including its extensions, rounded up to a whole step.
  int64_t target_tokens = 0;

  // These results belong to the open round.
  HeldResults results;
  // An update is pending from when its round closes until it is published.
  std::optional<PendingUpdate> pending;
  // Harmful deltas are sought at most once in a round, so that the search cannot stall the round.
  bool sought_harmful_deltas = false;

  // Updates are tried on this many held-out rows. It is zero until the owner's trainer has been timed.
  int64_t trial_rows = 0;
  // These are the head's loss on the trial rows, and the changes that the latest updates made to that loss.
  std::optional<double> trial_loss;
  std::vector<double> trial_changes;

  // The owner's trainer last finished a job at this time, which is therefore when it began the next.
  double last_job_done = 0;
  // These are the earliest times for the next sample and the next point of the loss curve.
  double next_sample = 0;
  double next_measurement = 0;

  bool all_rounds_done(const MethodConfig& config) const {
    return head.steps_done * config.step_tokens() >= target_tokens;
  }
  // Returns the round with the lowest loss among the head and the kept rounds. The later round wins a tie.
  const RestorePoint& best() const;
  // Returns the results that are not doubted, or all results if every one is doubted.
  HeldResults results_to_aggregate() const;
  StateBlobs blobs() const;

  static auto stored_keys() {
    using Self = ChainState;
    return std::tuple(stored_as("head", &Self::head), stored_as("kept", &Self::kept),
                      stored_as("undone", &Self::undone).or_default(), stored_as("target_tokens", &Self::target_tokens),
                      stored_as("deltas", &Self::results), stored_as("candidate", &Self::pending),
                      stored_as("searched", &Self::sought_harmful_deltas), stored_as("trial_rows", &Self::trial_rows),
                      stored_as("trial_loss", &Self::trial_loss), stored_as("trial_changes", &Self::trial_changes),
                      stored_as("last_job_done", &Self::last_job_done), stored_as("next_sample", &Self::next_sample),
                      stored_as("next_measurement", &Self::next_measurement).or_default());
  }
};

struct StoredChain {
  ChainState chain;
  // This is the state in which the method tracks its units. It is null before the project starts.
  std::shared_ptr<const Json> work;

  template <class Work, class AnyJson = Json>
  Work work_as() const {
    const AnyJson* const json = work.get();
    return json == nullptr || json->is_null() ? Work() : json->template get<Work>();
  }
};

std::string encode_chain(const ChainState& chain, const Json& work);
StoredChain decode_chain(const std::string& text);

}  // namespace lullwork
