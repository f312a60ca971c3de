// How a round ends: its deltas are folded, the update is tried, and it is published or folded again without culprits.
#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/methods/chain/harm.h"
#include "core/methods/chain/reducer.h"
#include "core/methods/common/measuring.h"

namespace lullwork {
namespace {

constexpr const char* fold_tag = "fold";
constexpr const char* trial_tag = "trial";
// With a unit's id after it.
constexpr const char* single_word = "single";
constexpr size_t remembered_changes = 9;
// The search for culprits takes as long as this many trials.
constexpr int64_t search_trials = 6;

// The last two rounds that are multiples of 1, of 4, of 16 and so on, so that they thin out with age.
bool worth_keeping(int64_t round, int64_t latest) {
  for (int64_t spacing = 1; round % spacing == 0; spacing *= 4) {
    if (latest - round < 2 * spacing) return true;
  }
  return false;
}

RestorePoint point_in(NamedBlobs blobs) {
  std::erase_if(blobs, [](const auto& entry) { return entry.first.starts_with("update"); });
  return {.blobs = std::move(blobs)};
}

}  // namespace

void ChainReducer::fold() {
  decision_.jobs.push_back({fold_tag, fold_job(chain_.candidate.emplace(Candidate{deltas_to_fold()}).deltas)});
}

Job ChainReducer::fold_job(const HeldDeltas& deltas) const {
  const RestorePoint& head = chain_.head;
  AggregateJob job{head.weights(),          head.find("momentum"),      head.find("residual"), {},
              plan_.recipe.outer_rate, plan_.recipe.outer_momentum};
  for (const auto& [unit, delta] : deltas) job.deltas.push_back({delta.blob, delta.tokens, delta.scale});
  return job;
}

StepJob ChainReducer::step_job(const HeldDeltas& gradients, Rows rows) const {
  const RestorePoint& head = chain_.head;
  StepJob job{.shape = plan_.model,
              .parts = head.parts(),
              .momentum_blob = head.find("momentum"),
              .squares_blob = head.find("squares"),
              .residual_blob = head.find("residual"),
              .rows = std::move(rows),
              .number = head.steps_done + 1,
              .rate_scale = schedule_for(chain_.target_tokens).rate_scales(head.round).at(0),
              .optimiser = plan_.recipe.optimiser,
              .codes_updates = plan_.split.bits < 32};
  for (const auto& [unit, gradient] : gradients) job.gradients.push_back({gradient.blob, gradient.scale});
  return job;
}

HeldDeltas ChainReducer::deltas_to_fold() const {
  HeldDeltas sound = chain_.deltas;
  std::erase_if(sound, [](const auto& entry) { return entry.second.doubted; });
  return sound.empty() ? chain_.deltas : sound;
}

void ChainReducer::note_candidate_job(Candidate& candidate, const OwnerJobDone& done) {
  const Tag tag = Tag::from(done.tag);
  if (tag.word == trial_tag) return judge_candidate(candidate, loss_in(done));
  if (tag.word == single_word) return note_single_loss(candidate, tag.numbers.at(0), loss_in(done));
  if (tag.word != fold_tag) return;
  if (done.blobs.empty()) return give_up_diverged_round();
  candidate.blobs = done.blobs;
  if (!tries_updates()) return publish_or_fold_again(candidate);
  if (!chain_.trial_loss) decision_.jobs.push_back({baseline_tag, evaluation(chain_.head, chain_.trial_rows)});
  decision_.jobs.push_back({trial_tag, evaluation(point_in(done.blobs), chain_.trial_rows)});
}

void ChainReducer::judge_candidate(Candidate& candidate, double loss) {
  candidate.loss = loss;
  const double before = chain_.trial_loss.value_or(loss);
  const bool harmful = loss - before > harm_allowed(before, chain_.trial_changes);
  if (!harmful || chain_.searched || candidate.deltas != deltas_to_fold()) return publish_or_fold_again(candidate);
  chain_.searched = true;
  const int64_t rows = chain_.trial_rows * search_trials / std::max(search_trials, std::ssize(candidate.deltas) + 1);
  EvaluateJob job = evaluation(chain_.head, std::max<int64_t>(1, rows));
  decision_.jobs.push_back({Tag{single_word, {0}}.text(), job});
  for (const auto& [unit, delta] : candidate.deltas) {
    job.less_delta = delta.blob;
    decision_.jobs.push_back({Tag{single_word, {unit}}.text(), job});
  }
}

void ChainReducer::note_single_loss(Candidate& candidate, int64_t unit, double loss) {
  candidate.single_losses[unit] = loss;
  if (candidate.single_losses.size() <= candidate.deltas.size()) return;
  const double before = candidate.single_losses.at(0);
  std::map<int64_t, double> harms;
  for (const auto& [each, delta] : candidate.deltas) harms[each] = candidate.single_losses.at(each) - before;
  for (const int64_t culprit : culprits(harms, harm_allowed(before, chain_.trial_changes))) {
    const auto held = chain_.deltas.find(culprit);
    if (held == chain_.deltas.end() || held->second != candidate.deltas.at(culprit)) continue;
    held->second.doubted = true;
    decision_.suspects[culprit] =
        formatted("By itself, it raises the held-out loss from {:.3f} to {:.3f}.", before, before + harms.at(culprit));
  }
  publish_or_fold_again(candidate);
}

// An audit, too, may have ruled on a delta while the owner's trainer was at work.
void ChainReducer::publish_or_fold_again(const Candidate& candidate) {
  if (candidate.deltas == deltas_to_fold()) {
    publish(Candidate(candidate));
  } else {
    discard_candidate();
  }
  look_at_round();
}

void ChainReducer::discard_candidate() {
  const std::optional<Candidate> discarded = std::exchange(chain_.candidate, std::nullopt);
  if (discarded) retire_unless_needed(point_in(discarded->blobs));
}

void ChainReducer::give_up_diverged_round() {
  discard_candidate();
  for (const auto& [unit, delta] : HeldDeltas(chain_.deltas)) lose(unit);
  decision_.divergence = update_not_finite;
}

void ChainReducer::on(const DroppedJobDone& dropped) { retire_unless_needed(point_in(dropped.blobs)); }

void ChainReducer::publish(const Candidate& candidate) {
  if (chain_.trial_loss && tries_updates()) {
    chain_.trial_changes.push_back(candidate.loss - *chain_.trial_loss);
    if (chain_.trial_changes.size() > remembered_changes) chain_.trial_changes.erase(chain_.trial_changes.begin());
    chain_.trial_loss = candidate.loss;
  } else {
    chain_.trial_loss.reset();
  }
  RestorePoint next = point_in(candidate.blobs);
  next.round = chain_.head.round + 1;
  next.folded_tokens = chain_.head.folded_tokens;
  for (const auto& [unit, delta] : candidate.deltas) next.folded_tokens += delta.tokens;
  next.steps_done = steps_done_at(next.folded_tokens);
  chain_.kept.push_back(std::exchange(chain_.head, next));
  chain_.candidate.reset();
  chain_.searched = false;

  drop_points_if(chain_.undone, [](const RestorePoint& /*point*/) { return true; });
  drop_points_if(chain_.kept, [&, best = chain_.best().round](const RestorePoint& point) {
    return point.round != best && next.round - point.round > rounds_in_use() && !worth_keeping(point.round, next.round);
  });
  announce_head(candidate.blobs);
  go_on_after(candidate);
  if (folds_deltas() || all_rounds_done() || next.round % steps_between_measurements == 0) queue_measurements();
  report_progress(false);
}

}  // namespace lullwork
