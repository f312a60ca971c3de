#include "core/methods/experts/reducer.h"

#include <utility>

#include "core/methods/experts/dispatcher.h"

namespace lullwork {

int64_t steps_per_expert(const MethodConfig& config, int64_t tokens) {
  return ((tokens - 1) / (std::ssize(config.clustering.clusters) * config.step_tokens())) + 1;
}

Decision ExpertsReducer::reduce(const Event& event) {
  std::visit([&](const auto& typed) { on(typed); }, event);
  return std::move(transition_.decision);
}

void ExpertsReducer::on(const Started& /*started*/) {
  transition_.decision.heads.push_back({main_line, transition_.config.first_weights, transition_.config.base});
  for (const Expert& expert : state_.experts) chains_.announce_head(expert);
  rounds_.save_and_measure();
  rounds_.report_progress(false);
}

void ExpertsReducer::on(const WorkWanted& wanted) { ExpertDispatcher(transition_, state_, chains_).hand_out(wanted); }

void ExpertsReducer::on(const OwnerJobDone& done) {
  const JobTag tag = JobTag::parse(done.tag);
  if (tag.word == tags::baseline) {
    chains_.record_baseline(tag, loss_in(done));
  } else if (tag.word == tags::aggregate) {
    chains_.record_aggregation(tag, done);
  } else if (tag.word == tags::trial) {
    chains_.record_trial(tag, loss_in(done));
  } else {
    rounds_.record_job(tag, done);
  }
}

void ExpertsReducer::on(const Extended& extension) {
  state_.target_steps += steps_per_expert(transition_.config, extension.tokens);
  rounds_.report_progress(false);
}

void ExpertsReducer::on(const RolledBack& rollback) {
  const std::vector<SavedRound> before = state_.saved;
  SavedRound present = state_.present_round();
  if (!before.empty() && before.back().heads == present.heads) present.loss = before.back().loss;
  const std::optional<SavedRound> target = rounds_.history().roll_back(present, rollback.round);
  if (!target) return;
  state_.round = target->round;
  std::vector<Hash> previous;
  for (Expert& expert : state_.experts) {
    expert.head = target->heads[state_.index_of(expert)];
    if (expert.head.steps_done == 0) expert.head.loss = expert.head.reference_loss = expert.first_loss;
    expert.undoable.clear();
    previous.push_back(std::exchange(expert.previous_weights, {}));
    chains_.announce_head(expert);
  }
  for (const Hash& weights : previous) rounds_.history().retire_unless_needed(weights);
  for (const SavedRound& round : before) rounds_.history().retire_unless_needed(round);
  transition_.decision.rewound.push_back({main_line, rollback.round});
  state_.next_sample = 0;
  on(RoundRestarted{});
}

void ExpertsReducer::on(const RoundRestarted& /*restart*/) {
  for (Expert& expert : state_.experts) {
    chains_.close_unit(expert);
    // The expert's baseline was dropped with the other jobs. Without a device, its next unit queues the baseline again.
    if (expert.first_loss < 0) expert.device.clear();
  }
  state_.final_measurements = 0;
  rounds_.history().drop_kept_if([](const SavedRound& round) { return !round.measured_loss(); });
  if (state_.all_done() || state_.saved.empty() || state_.saved.back().round != state_.round)
    rounds_.save_and_measure();
  rounds_.report_progress(false);
}

void ExpertsReducer::on(const BlobLost& lost) {
  rounds_.history().drop_rounds_that_need(lost.hash);
  rounds_.report_progress(false);
}

void ExpertsReducer::on(const DroppedJobDone& dropped) {
  if (dropped.blobs.contains("weights")) rounds_.history().retire_unless_needed(dropped.blobs.at("weights"));
}

void ExpertsReducer::on(const QuotaExceeded& /*exceeded*/) {
  if (state_.undone.empty()) return;
  rounds_.history().drop_undone();
  rounds_.report_progress(false);
}

}  // namespace lullwork
