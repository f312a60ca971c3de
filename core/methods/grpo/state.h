// Holds the settings of the method `grpo`, and what it remembers besides its chain of updates.
#pragma once

#include "core/methods/grpo/download_pacer.h"
#include "core/methods/rollouts/rollout_options.h"
#include "core/methods/rollouts/rollout_state.h"

namespace lullwork {

// GrpoSpec::settings() explains each member.
struct GrpoOptions {
  RolloutOptions rollouts = {.samples = 8, .unit_seconds = 120};
  double clip = 0.2;
  int64_t staleness = 4;
};

// A batch holds the groups of one rollout unit that are worth training on, until a delta from them is aggregated.
struct RolloutBatch {
  Hash blob;
  // The rollouts came from the weights of this round.
  int64_t round = 0;
  RolloutTally tally;
  // This unit trains on the batch. It is zero while the batch waits.
  int64_t learner = 0;

  static auto stored_keys() {
    using Self = RolloutBatch;
    return std::tuple(stored_as("blob", &Self::blob), stored_as("round", &Self::round),
                      stored_as("tally", &Self::tally), stored_as("learner", &Self::learner));
  }
};

// A learner is a unit that trains on batches in the open round.
struct Learner {
  // This sums up its batches, and the units without any informative group that it accounts for.
  RolloutTally tally;
  RolloutTally uninformative;
  double started = 0;
  double deadline = 0;
  // This is the speed at which its device generates.
  double speed = 0;

  static auto stored_keys() {
    using Self = Learner;
    return std::tuple(stored_as("tally", &Self::tally), stored_as("uninformative", &Self::uninformative),
                      stored_as("started", &Self::started), stored_as("deadline", &Self::deadline),
                      stored_as("speed", &Self::speed));
  }
};

// The crowd measures the weights of one round on held-out prompts.
struct AccuracyTest {
  int64_t round = 0;
  PromptQueue queue;
  RolloutTally tally;

  static auto stored_keys() {
    using Self = AccuracyTest;
    return std::tuple(stored_as("round", &Self::round), stored_as("queue", &Self::queue),
                      stored_as("tally", &Self::tally));
  }
};

struct CurvePoint : RolloutPoint {
  static auto stored_keys() {
    using Self = CurvePoint;
    using Figure = std::optional<double>;
    return std::tuple(stored_as<Self, int64_t>("round", &Self::round), stored_as<Self, Figure>("reward", &Self::reward),
                      stored_as<Self, Figure>("answer_tokens", &Self::answer_tokens),
                      stored_as<Self, Figure>("accuracy", &Self::accuracy));
  }
};

struct GrpoWork {
  RolloutState rollouts;
  DownloadPacer downloads;
  int64_t next_prompt = 0;
  // The keys of both maps are the ids of units.
  std::map<int64_t, RolloutBatch> batches;
  std::map<int64_t, Learner> learners;
  // These units had no informative group, and no learner has accounted for them yet.
  RolloutTally uninformative;
  // This sums up the units since the last informative group.
  RolloutTally streak;
  // The open round is full once its learners account for this many rollouts.
  int64_t round_rollouts = 0;
  // Devices train this many times as many tokens a second as they generate.
  double training_speedup = 2;
  // This many learners of the open round have been overdue.
  int64_t overdue_learners = 0;
  std::optional<AccuracyTest> test;
  int64_t rollouts_since_test = 0;
  // The points are in the order of their rounds.
  std::vector<CurvePoint> curve;
  int64_t answers = 0;
  int64_t stale_answers = 0;
  bool finished = false;

  static auto stored_keys() {
    using Self = GrpoWork;
    return std::tuple(stored_as("rollouts", &Self::rollouts), stored_as("downloads", &Self::downloads),
                      stored_as("next_prompt", &Self::next_prompt), stored_as("batches", &Self::batches),
                      stored_as("learners", &Self::learners), stored_as("uninformative", &Self::uninformative),
                      stored_as("streak", &Self::streak), stored_as("round_rollouts", &Self::round_rollouts),
                      stored_as("training_speedup", &Self::training_speedup),
                      stored_as("overdue_learners", &Self::overdue_learners), stored_as("test", &Self::test),
                      stored_as("rollouts_since_test", &Self::rollouts_since_test), stored_as("curve", &Self::curve),
                      stored_as("answers", &Self::answers), stored_as("stale_answers", &Self::stale_answers),
                      stored_as("finished", &Self::finished));
  }
};

}  // namespace lullwork
