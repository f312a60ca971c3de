// How a round ends: its deltas are folded, the update is tried, and it is published or folded again without culprits.
#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/methods/average/harm.h"
#include "core/methods/average/turn.h"
#include "core/methods/measuring.h"
#include "core/methods/sample.h"

namespace lullwork {
namespace {

constexpr const char* fold_tag = "fold";
constexpr const char* evaluate_tag = "evaluate";
constexpr const char* sample_tag = "sample";
constexpr const char* baseline_tag = "baseline";
constexpr const char* trial_tag = "trial";
// With a unit's id after it.
constexpr std::string_view single_tag = "single ";
// Past its deadline, a round closes with this share of its rows.
constexpr double quorum = 0.9;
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

RestorePoint point_in(const NamedBlobs& blobs) {
  return {.weights = blobs.at("weights"), .momentum = blobs.at("momentum"), .residual = blobs.at("residual")};
}

}  // namespace

void AverageTurn::on(const OwnerJobDone& done) {
  if (done.tag == evaluate_tag) publish_loss(done);
  if (done.tag == sample_tag) publish_sample(done.ids);
  if (done.tag == baseline_tag) state_.trial_loss = loss_in(done);
  if (std::optional<Candidate>& candidate = state_.candidate; candidate) {
    if (done.tag == fold_tag) {
      note_fold(*candidate, done.blobs);
    } else if (done.tag == trial_tag) {
      judge_candidate(*candidate, loss_in(done));
    } else if (done.tag.starts_with(single_tag)) {
      note_single_loss(*candidate, std::stoll(done.tag.substr(single_tag.size())), loss_in(done));
    }
  }
  state_.last_job_done = now_;
}

void AverageTurn::on(const RolledBack& rollback) {
  const auto point = std::ranges::find(state_.kept, rollback.round, &RestorePoint::round);
  if (point == state_.kept.end()) return;
  discard_candidate();
  std::vector<RestorePoint> undone(point + 1, state_.kept.end());
  undone.push_back(std::exchange(state_.head, *point));
  state_.kept.erase(point, state_.kept.end());
  for (const RestorePoint& later : undone) retire_unless_needed(later);
  state_.trial_loss.reset();
  state_.trial_changes.clear();
  state_.next_sample = 0;
  decision_.rewound = {line_name, rollback.round};
  decision_.heads.push_back({line_name, state_.head.weights, plan_.base});
  begin_round();
}

// The first weights stay, and so does the round that some volunteers are still fetching.
void AverageTurn::on(const ShortOfRoom& /*shortage*/) {
  const auto oldest = std::ranges::find_if(state_.kept, [](const RestorePoint& point) { return point.round > 0; });
  if (state_.kept.end() - oldest < 2) return;
  const RestorePoint dropped = std::move(*oldest);
  state_.kept.erase(oldest);
  retire_unless_needed(dropped);
  report_progress(false);
}

EvaluateJob AverageTurn::evaluation(const std::string& weights, int64_t rows) const {
  return evaluation_of(whole_model(plan_.model, weights, plan_.base), plan_.held_out, rows);
}

// These jobs run while volunteers train, and the owner's jobs run in order, so they end before the next fold.
void AverageTurn::queue_measurements() {
  const EvaluateJob job = evaluation(state_.head.weights, all_rounds_done() ? INT64_MAX : plan_.recipe.sample_rows);
  decision_.jobs.push_back({evaluate_tag, job});
  if (all_rounds_done() || now_ >= state_.next_sample)
    decision_.jobs.push_back(sample_job(sample_tag, job.model, plan_.sample, plan_.seed));
}

void AverageTurn::close_round_if_ready() {
  if (state_.candidate || state_.lanes.empty()) return;
  int64_t rows_in = 0;
  std::vector<int64_t> doubted;
  int64_t doubted_rows = 0;
  for (const auto& [unit, delta] : state_.deltas) {
    rows_in += lanes_of(unit);
    if (!delta.doubted) continue;
    doubted.push_back(unit);
    doubted_rows += lanes_of(unit);
  }
  const auto share = [&](int64_t rows) { return static_cast<double>(rows) / static_cast<double>(state_.lanes.size()); };
  if (share(rows_in) < (now_ >= state_.deadline ? quorum : 1)) return;
  if (share(rows_in - doubted_rows) < quorum && !state_.cut_again) {
    state_.cut_again = true;
    state_.searched = false;
    for (const int64_t unit : doubted) reopen_lanes(unit);
    return;
  }

  withdraw_unfinished_units();
  const RestorePoint& head = state_.head;
  FoldJob job{head.weights, head.momentum, head.residual, {}, plan_.recipe.outer_rate, plan_.recipe.outer_momentum};
  for (const auto& [unit, delta] : state_.candidate.emplace(Candidate{deltas_to_fold()}).deltas)
    job.deltas.push_back({delta.blob, lanes_of(unit) * tokens_per_lane(), delta.scale});
  decision_.jobs.push_back({fold_tag, job});
}

std::map<int64_t, HeldDelta> AverageTurn::deltas_to_fold() const {
  std::map<int64_t, HeldDelta> sound = state_.deltas;
  std::erase_if(sound, [](const auto& entry) { return entry.second.doubted; });
  return sound.empty() ? state_.deltas : sound;
}

void AverageTurn::note_fold(Candidate& candidate, const NamedBlobs& blobs) {
  candidate.blobs = blobs;
  if (!plan_.tries_updates) return publish_or_fold_again(candidate);
  if (!state_.trial_loss) decision_.jobs.push_back({baseline_tag, evaluation(state_.head.weights, state_.trial_rows)});
  decision_.jobs.push_back({trial_tag, evaluation(blobs.at("weights"), state_.trial_rows)});
}

void AverageTurn::judge_candidate(Candidate& candidate, double loss) {
  candidate.loss = loss;
  const double before = state_.trial_loss.value_or(loss);
  const bool harmful = loss - before > harm_allowed(before, state_.trial_changes);
  if (!harmful || state_.searched || candidate.deltas != deltas_to_fold()) return publish_or_fold_again(candidate);
  state_.searched = true;
  const int64_t rows = state_.trial_rows * search_trials / std::max(search_trials, std::ssize(candidate.deltas) + 1);
  EvaluateJob job = evaluation(state_.head.weights, std::max<int64_t>(1, rows));
  decision_.jobs.push_back({formatted("{}0", single_tag), job});
  for (const auto& [unit, delta] : candidate.deltas) {
    job.less_delta = delta.blob;
    decision_.jobs.push_back({formatted("{}{}", single_tag, unit), job});
  }
}

void AverageTurn::note_single_loss(Candidate& candidate, int64_t unit, double loss) {
  candidate.single_losses[unit] = loss;
  if (candidate.single_losses.size() <= candidate.deltas.size()) return;
  const double before = candidate.single_losses.at(0);
  std::map<int64_t, double> harms;
  for (const auto& [each, delta] : candidate.deltas) harms[each] = candidate.single_losses.at(each) - before;
  for (const int64_t culprit : culprits(harms, harm_allowed(before, state_.trial_changes))) {
    const auto held = state_.deltas.find(culprit);
    if (held == state_.deltas.end() || held->second != candidate.deltas.at(culprit)) continue;
    held->second.doubted = true;
    decision_.suspects[culprit] =
        formatted("By itself, it raises the held-out loss from {:.3f} to {:.3f}.", before, before + harms.at(culprit));
  }
  publish_or_fold_again(candidate);
}

// An audit, too, may have ruled on a delta while the owner's trainer was at work.
void AverageTurn::publish_or_fold_again(const Candidate& candidate) {
  if (candidate.deltas == deltas_to_fold()) return publish(Candidate(candidate));
  discard_candidate();
  close_round_if_ready();
}

void AverageTurn::discard_candidate() {
  const std::optional<Candidate> discarded = std::exchange(state_.candidate, std::nullopt);
  if (discarded && !discarded->blobs.empty()) retire_unless_needed(point_in(discarded->blobs));
}

void AverageTurn::publish(const Candidate& candidate) {
  if (state_.trial_loss && plan_.tries_updates) {
    state_.trial_changes.push_back(candidate.loss - *state_.trial_loss);
    if (state_.trial_changes.size() > remembered_changes) state_.trial_changes.erase(state_.trial_changes.begin());
    state_.trial_loss = candidate.loss;
  } else {
    state_.trial_loss.reset();
  }
  RestorePoint next = point_in(candidate.blobs);
  next.round = state_.head.round + 1;
  next.steps_done = state_.head.steps_done + round_steps();
  next.folded_tokens = state_.head.folded_tokens;
  for (const auto& [unit, delta] : candidate.deltas) next.folded_tokens += lanes_of(unit) * tokens_per_lane();
  state_.kept.push_back(std::exchange(state_.head, next));

  const std::vector<RestorePoint> were_kept = state_.kept;
  std::erase_if(state_.kept, [&](const RestorePoint& point) { return !worth_keeping(point.round, next.round); });
  for (const RestorePoint& point : were_kept) retire_unless_needed(point);
  decision_.heads.push_back({line_name, next.weights, plan_.base, candidate.blobs.at("update")});
  begin_round();
}

// Equal contents share one name.
void AverageTurn::retire_unless_needed(const RestorePoint& point) {
  const RestorePoint& head = state_.head;
  std::set<std::optional<std::string>> needed = {head.weights, head.momentum, head.residual};
  for (const RestorePoint& kept : state_.kept) needed.insert({kept.weights, kept.momentum, kept.residual});
  for (const std::optional<std::string>& hash : {std::optional(point.weights), point.momentum, point.residual}) {
    if (hash && !needed.contains(hash)) decision_.retired.push_back(*hash);
  }
}

void AverageTurn::publish_loss(const OwnerJobDone& done) {
  const RestorePoint& head = state_.head;
  if (done.scores.contains("loss"))
    decision_.measurements.push_back({line_name, {head.round, head.folded_tokens, done.scores.at("loss")}});
  if (state_.trial_rows > 0 || all_rounds_done()) return;
  const auto rows_timed = static_cast<double>(std::min(plan_.recipe.sample_rows, row_count(plan_.held_out)));
  state_.trial_rows =
      trial_rows(done.seconds / rows_timed, plan_.model.context, std::ssize(state_.lanes) * tokens_per_lane());
  // Now, while the crowd trains, and not while it waits for the first update.
  if (plan_.tries_updates && !state_.candidate)
    decision_.jobs.push_back({baseline_tag, evaluation(head.weights, state_.trial_rows)});
}

// The last job of all is the last sample.
void AverageTurn::publish_sample(const std::vector<uint32_t>& ids) {
  if (!ids.empty()) decision_.sample = sample_text(plan_.sample, ids);
  state_.next_sample = now_ + pause_after_sample(now_ - state_.last_job_done);
  if (all_rounds_done()) report_progress(true);
}

}  // namespace lullwork
