// Holds what the method `experts` remembers between events.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/methods/expert_point.h"

namespace lullwork {

// An AppliedUnit is a published unit, together with what is needed to undo it.
struct AppliedUnit {
  int64_t unit = 0;
  Hash delta;
  ExpertPoint before;

  bool operator==(const AppliedUnit&) const = default;
  static auto stored_keys() {
    using Self = AppliedUnit;
    return std::tuple(stored_as("unit", &Self::unit), stored_as("delta", &Self::delta),
                      stored_as("before", &Self::before));
  }
};

// An expert has at most one open unit at a time.
struct OpenUnit {
  // The numbers are stored.
  enum class Phase : uint8_t {
    none = 0,
    leased = 1,
    // The result waits for an audit until the deadline.
    doubted = 2,
    // The owner's trainer aggregates the delta and measures the outcome.
    aggregating = 3
  };

  Phase phase = Phase::none;
  int64_t unit = 0;
  int64_t steps = 0;
  double deadline = 0;
  bool newcomer = false;
  // True if the delta seemed to do harm. If it comes back undoubted, an audit has therefore confirmed it.
  bool suspected = false;
  Hash delta;
  // Each aggregation has a serial number, so that the output of one that was cancelled can be recognised.
  int64_t aggregation = 0;
  // These are the aggregation's outputs.
  Hash weights;
  Hash update;

  bool operator==(const OpenUnit&) const = default;
  static auto stored_keys() {
    using Self = OpenUnit;
    return std::tuple(stored_as("stage", &Self::phase), stored_as("unit", &Self::unit),
                      stored_as("steps", &Self::steps), stored_as("deadline", &Self::deadline),
                      stored_as("newcomer", &Self::newcomer), stored_as("suspected", &Self::suspected),
                      stored_as("delta", &Self::delta), stored_as("fold", &Self::aggregation),
                      stored_as("weights", &Self::weights), stored_as("update", &Self::update));
  }
};

struct Expert {
  ExpertPoint head;
  // These weights are kept because a volunteer may still be fetching them.
  Hash previous_weights;
  // This is the first weights' loss on the expert's cluster. It is negative until it is known.
  double first_loss = -1;
  // This device trained the expert last, and so has its weights. The id is empty before the first unit.
  std::string device;
  OpenUnit open;
  // This counts the units that were overdue since the last update.
  int64_t times_overdue = 0;
  // True if no audit settled a doubt. The next result is then applied whatever it is, so that no check stalls training.
  bool redone = false;
  // An audit can still undo these units. The latest is last.
  std::vector<AppliedUnit> undoable;

  bool operator==(const Expert&) const = default;
  static auto stored_keys() {
    using Self = Expert;
    return std::tuple(stored_as("head", &Self::head), stored_as("previous_weights", &Self::previous_weights),
                      stored_as("first_loss", &Self::first_loss), stored_as("holder", &Self::device),
                      stored_as("open", &Self::open), stored_as("times_overdue", &Self::times_overdue),
                      stored_as("redone", &Self::redone), stored_as("history", &Self::undoable));
  }
};

// Holds all experts as they were when a round was measured.
struct SavedRound {
  int64_t round = 0;
  std::vector<ExpertPoint> heads;
  // This is the held-out loss of the routed experts on the curve's rows. It is negative until it is known.
  double loss = -1;

  std::optional<double> measured_loss() const { return loss < 0 ? std::nullopt : std::optional(loss); }
  std::vector<Hash> hashes() const;
  bool needs(const Hash& weights) const;

  bool operator==(const SavedRound&) const = default;
  static auto stored_keys() {
    using Self = SavedRound;
    return std::tuple(stored_as("round", &Self::round), stored_as("heads", &Self::heads),
                      stored_as("loss", &Self::loss));
  }
};

struct ExpertsState {
  std::vector<Expert> experts;
  // Each expert trains for this many steps, including the extensions.
  int64_t target_steps = 0;
  // In a round, the experts advance by one whole unit on average.
  int64_t round = 0;
  int64_t aggregations = 0;
  // This many final measurements are queued. An undone unit or an extension can bring a second one.
  int64_t final_measurements = 0;
  double next_sample = 0;
  // These are the best round, the current one, and those that wait for their measurement, oldest first.
  std::vector<SavedRound> saved;
  // A rollback has set these rounds aside, oldest first. They are deleted with the next update.
  std::vector<SavedRound> undone;

  int64_t count() const { return std::ssize(experts); }
  int64_t index_of(const Expert& expert) const { return &expert - experts.data(); }
  // Returns the steps of all experts together.
  int64_t steps_done() const;
  bool all_done() const { return steps_done() == count() * target_steps; }
  // Returns all experts as they are now.
  SavedRound present_round() const;

  bool operator==(const ExpertsState&) const = default;
  static auto stored_keys() {
    using Self = ExpertsState;
    return std::tuple(stored_as("experts", &Self::experts), stored_as("target_steps", &Self::target_steps),
                      stored_as("round", &Self::round), stored_as("folds", &Self::aggregations),
                      stored_as("endings", &Self::final_measurements), stored_as("next_sample", &Self::next_sample),
                      stored_as("saved", &Self::saved).or_default(), stored_as("undone", &Self::undone).or_default());
  }
};

// The codec caches the last state and its text. With hundreds of experts, converting them at each event would take most
// of the server's time.
class ExpertsCodec {
 public:
  std::string encode(const ExpertsState& state);
  ExpertsState decode(const std::string& text);

 private:
  std::mutex mutex_;
  // The text is empty before the first call.
  std::string text_;
  ExpertsState state_;
};

}  // namespace lullwork
