// What the `experts` method remembers between events.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/hex_id.h"

namespace lullwork {

// A place in one expert's chain.
struct ExpertPoint {
  Hash weights;
  int64_t steps_done = 0;
  // On its cluster's check rows: now, and what harm is measured from. Both are negative until they are known.
  double loss = -1;
  double least_loss = -1;

  bool operator==(const ExpertPoint&) const = default;
};

struct FoldedUnit {
  int64_t unit = 0;
  Hash delta;
  ExpertPoint before;

  bool operator==(const FoldedUnit&) const = default;
};

struct OpenUnit {
  enum class Stage : uint8_t {
    none,
    out,
    // Its result waits for an audit, until the deadline.
    doubted,
    // The owner's trainer folds it and measures the outcome.
    folding
  };

  Stage stage = Stage::none;
  int64_t unit = 0;
  int64_t steps = 0;
  double deadline = 0;
  bool newcomer = false;
  // It seemed to do harm, so only an audit can have lifted the doubt.
  bool suspected = false;
  Hash delta;
  // Counts the project's folds, so that the answer to one that was called off is known.
  int64_t fold = 0;
  // What the fold made.
  Hash weights;
  Hash update;

  bool operator==(const OpenUnit&) const = default;
};

struct Expert {
  ExpertPoint head;
  // Somebody may still be fetching it.
  Hash previous_weights;
  // The seed's. Negative until it is known.
  double first_loss = -1;
  // The device that had it last, and so has its weights. Empty before the first unit.
  std::string holder;
  OpenUnit open;
  // Since its last fold.
  int64_t times_overdue = 0;
  // No audit settled a doubt. The next result is folded whatever it is, so that no guard can stall the chain.
  bool redone = false;
  // The latest last. An audit can still undo these.
  std::vector<FoldedUnit> history;

  bool operator==(const Expert&) const = default;
};

// All experts as they were when a round was measured.
struct SavedRound {
  int64_t round = 0;
  std::vector<ExpertPoint> heads;
  // The held-out loss of the routed experts on the curve's rows. It is negative until it is known.
  double loss = -1;

  bool operator==(const SavedRound&) const = default;
};

struct ExpertsState {
  std::vector<Expert> experts;
  // Of each expert, with the extensions.
  int64_t target_steps = 0;
  // In a round, the experts advance by a whole unit on average.
  int64_t round = 0;
  int64_t folds = 0;
  // Last measurements that are queued. An undone unit or an extension can bring another.
  int64_t endings = 0;
  double next_sample = 0;
  // The best round, the current one, and those that wait for their measurement, oldest first.
  std::vector<SavedRound> saved;
  // The rounds that a rollback has set aside, oldest first. They are deleted with the next update.
  std::vector<SavedRound> undone;

  bool operator==(const ExpertsState&) const = default;
};

// It remembers the last state and its text. With hundreds of experts, converting them at each event would take most of
// the server's time.
class ExpertsCodec {
 public:
  std::string encode(const ExpertsState& state);
  ExpertsState decode(const std::string& text);

 private:
  std::mutex mutex_;
  // Empty before the first call.
  std::string text_;
  ExpertsState state_;
};

}  // namespace lullwork
