// Holds what a method remembers of its rollout units, from their offer until they have been verified.
#pragma once

#include "core/base/enum_names.h"
#include "core/methods/common/state_json.h"
#include "core/methods/method.h"

namespace lullwork {

// A span names prompts by their numbers. The numbers go on counting when the prompts are read again.
struct PromptSpan {
  int64_t first = 0;
  int64_t count = 0;

  static auto stored_keys() {
    return std::tuple(stored_as("first", &PromptSpan::first), stored_as("count", &PromptSpan::count));
  }
};

// Hands out the numbers of prompts, and hands out again those whose unit was lost.
struct PromptQueue {
  int64_t next = 0;
  std::vector<PromptSpan> requeued;

  // `end` is the number after the last prompt.
  int64_t remaining(int64_t end) const;
  // Returns at most `count` prompts. Some must remain.
  PromptSpan take(int64_t count, int64_t end);

  static auto stored_keys() {
    return std::tuple(stored_as("next", &PromptQueue::next), stored_as("requeued", &PromptQueue::requeued));
  }
};

// Sums up rollouts. A RewardJob produces a score for each member, under its stored key.
struct RolloutTally {
  int64_t rollouts = 0;
  int64_t answer_tokens = 0;
  double reward = 0;
  int64_t correct = 0;
  // These two count what the method has asked to keep. The tokens include each rollout's prompt.
  int64_t kept_groups = 0;
  int64_t kept_tokens = 0;

  static RolloutTally from_scores(const Scores& scores);
  void add(const RolloutTally& other);
  // Returns the total divided by the number of rollouts, or nothing if there are none.
  std::optional<double> mean(double total) const;
  std::optional<double> accuracy() const { return mean(static_cast<double>(correct)); }
  std::optional<double> mean_length() const { return mean(static_cast<double>(answer_tokens)); }

  static auto stored_keys() {
    using Self = RolloutTally;
    return std::tuple(stored_as("rollouts", &Self::rollouts), stored_as("answer_tokens", &Self::answer_tokens),
                      stored_as("reward", &Self::reward), stored_as("correct", &Self::correct),
                      stored_as("kept_groups", &Self::kept_groups), stored_as("kept_tokens", &Self::kept_tokens));
  }
};

// Says what a rollout unit was asked to do, and by whom. A large crowd has a thousand of these.
struct RolloutAssignment {
  PromptSpan span;
  // The unit samples from the weights of this round.
  int64_t round = 0;
  // True if the prompts are held-out ones, which get one greedy answer each.
  bool held_out = false;
  // This is a short id of the volunteer, who must not verify its own rollouts.
  uint32_t volunteer = 0;
  bool newcomer = false;
  // Both are rounded: the device's tokens a second, and the time at which the unit is overdue.
  int64_t speed = 0;
  int64_t deadline = 0;

  // The JSON is an array of the members in this order, which is read several times as fast as an object.
  template <class AnyJson>
  friend void to_json(AnyJson& json, const RolloutAssignment& unit) {
    json = std::tie(unit.span.first, unit.span.count, unit.round, unit.held_out, unit.volunteer, unit.newcomer,
                    unit.speed, unit.deadline);
  }
  template <class AnyJson>
  friend void from_json(const AnyJson& json, RolloutAssignment& unit) {
    size_t i = 0;
    const auto read = [&](auto&... members) { (json.at(i++).get_to(members), ...); };
    read(unit.span.first, unit.span.count, unit.round, unit.held_out, unit.volunteer, unit.newcomer, unit.speed,
         unit.deadline);
  }
};

// A GradedUnit has its rewards, and waits for the verification of its sample.
struct GradedUnit {
  RolloutAssignment assignment;
  RolloutTally tally;
  // This blob is empty if nothing was kept.
  Hash kept;
  // True once the method has been given the rollouts, and with them the duty to retire that blob.
  bool is_delivered = false;
  Hash sample;
  int64_t sample_tokens = 0;
  // The sample has waited since this time.
  double since = 0;
  // This unit is verifying the sample. It is zero while the sample waits, and -1 once it has gone to a referee.
  int64_t verifier = 0;
  // This text is shown to the public if the sample passes. It is usually empty.
  std::string example;

  static auto stored_keys() {
    using Self = GradedUnit;
    return std::tuple(stored_as("assignment", &Self::assignment), stored_as("tally", &Self::tally),
                      stored_as("kept", &Self::kept), stored_as("delivered", &Self::is_delivered),
                      stored_as("sample", &Self::sample), stored_as("sample_tokens", &Self::sample_tokens),
                      stored_as("since", &Self::since), stored_as("verifier", &Self::verifier),
                      stored_as("example", &Self::example));
  }
};

// In each map, the keys are the ids of units.
struct RolloutState {
  std::map<int64_t, RolloutAssignment> generating;
  std::map<int64_t, RolloutAssignment> grading;
  std::map<int64_t, GradedUnit> graded;
  // Each verifying unit lists the units whose samples it has, in the order of its job's blobs.
  std::map<int64_t, std::vector<int64_t>> verifying;
  // This is a running mean of the answers' length in tokens. It is zero until a unit has been graded.
  double answer_tokens = 0;
  std::vector<std::string> examples;
  double next_example = 0;

  void add_blobs_to(std::set<Hash>& blobs) const;

  static auto stored_keys() {
    using Self = RolloutState;
    return std::tuple(stored_as("generating", &Self::generating), stored_as("grading", &Self::grading),
                      stored_as("graded", &Self::graded), stored_as("verifying", &Self::verifying),
                      stored_as("answer_tokens", &Self::answer_tokens), stored_as("examples", &Self::examples),
                      stored_as("next_example", &Self::next_example));
  }
};

}  // namespace lullwork
