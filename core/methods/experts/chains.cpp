// How a result joins its expert's chain: it is folded, tried on the cluster's check rows, published, and perhaps
// undone.
#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/methods/experts/reducer.h"

namespace lullwork {
namespace {

constexpr const char* fold_word = "fold";
constexpr const char* trial_word = "trial";
// An honest unit can raise the loss by several percent, while a finished seed warms up again.
constexpr double harmful_rise = 1.15;
// A newcomer runs three units ahead of its audits at most.
constexpr size_t undoable_units = 4;
constexpr double audit_wait_seconds = 60;

}  // namespace

void ExpertsReducer::on(const ResultArrived& result) {
  const auto expert = std::ranges::find(state_.experts, result.unit, [](const Expert& each) { return each.open.unit; });
  if (expert != state_.experts.end()) {
    take_result(*expert, result);
  } else if (!result.doubted) {
    undo_if_folded(result.unit, result.blobs.at("delta"));
  }
}

void ExpertsReducer::on(const UnitLost& lost) {
  for (Expert& expert : state_.experts) {
    if (expert.open.unit == lost.unit) return close_unit(expert);
  }
  undo_if_folded(lost.unit, "");
}

void ExpertsReducer::on(const OwnerJobDone& done) {
  const Tag tag = Tag::from(done.tag);
  if (tag.word == baseline_word) {
    Expert& expert = state_.experts.at(tag.numbers.at(0));
    expert.first_loss = expert.head.loss = expert.head.least_loss = loss_in(done);
  } else if (tag.word == fold_word || tag.word == trial_word) {
    note_fold(tag, done);
  } else {
    note_round_job(tag, done);
  }
}

void ExpertsReducer::take_result(Expert& expert, const ResultArrived& result) {
  OpenUnit& open = expert.open;
  const std::string& delta = result.blobs.at("delta");
  const bool waits = result.doubted && !expert.redone;
  if (open.stage == Stage::folding && open.delta == delta && !waits) return;
  call_off_fold(expert);
  if (open.delta != delta) {
    open.suspected = false;
    decision_.kept.push_back(delta);
    if (!open.delta.empty()) decision_.released.push_back(open.delta);
    open.delta = delta;
  }
  if (waits) {
    open.stage = Stage::doubted;
    open.deadline = std::max(open.deadline, now_ + audit_wait_seconds);
    return;
  }
  open.stage = Stage::folding;
  open.fold = ++state_.folds;
  decision_.jobs.push_back(
      {Tag{fold_word, {index_of(expert), open.fold}}.text(), AggregateJob{.weights = expert.head.weights,
                                                                     .deltas = {{delta, 1, result.scale}},
                                                                     .rate = plan_.recipe.outer_rate,
                                                                     .keeps_state = false}});
}

void ExpertsReducer::note_fold(const Tag& tag, const OwnerJobDone& done) {
  Expert& expert = state_.experts.at(tag.numbers.at(0));
  const bool is_wanted = expert.open.fold == tag.numbers.at(1);
  if (tag.word == trial_word) {
    if (is_wanted) judge(expert, loss_in(done));
  } else if (done.blobs.empty()) {
    if (is_wanted) close_unit(expert);
    decision_.divergence = update_not_finite;
  } else if (is_wanted) {
    expert.open.weights = done.blobs.at("weights");
    expert.open.update = done.blobs.at("update");
    // Rounds may pass before it is published.
    decision_.kept.push_back(expert.open.update);
    queue_check({trial_word, tag.numbers}, expert, expert.open.weights);
  } else {
    retire_unless_needed(done.blobs.at("weights"));
  }
}

void ExpertsReducer::judge(Expert& expert, double loss) {
  OpenUnit& open = expert.open;
  const bool harmful = plan_.tries_updates && loss > harmful_rise * expert.head.least_loss;
  if (!harmful || open.suspected || expert.redone) return publish(expert, loss, harmful);
  call_off_fold(expert);
  open.stage = Stage::doubted;
  open.suspected = true;
  open.deadline = std::max(open.deadline, now_ + audit_wait_seconds);
  decision_.suspects[open.unit] =
      formatted("It raises its expert's held-out loss from {:.3f} to {:.3f}.", expert.head.loss, loss);
}

void ExpertsReducer::publish(Expert& expert, double loss, bool forgiven) {
  const OpenUnit open = expert.open;
  expert.history.push_back({open.unit, open.delta, expert.head});
  if (expert.history.size() > undoable_units) expert.history.erase(expert.history.begin());
  const std::string oldest = std::exchange(expert.previous_weights, expert.head.weights);
  expert.head = {open.weights, expert.head.steps_done + open.steps, loss,
                 forgiven ? loss : std::min(loss, expert.head.least_loss)};
  expert.times_overdue = 0;
  expert.redone = false;
  announce_head(expert, open.update);
  close_unit(expert);
  retire_unless_needed(oldest);
  drop_undone_rounds();

  const int64_t round = all_done() ? rounds() : std::min(rounds() - 1, steps_done() / (count() * plan_.recipe.steps));
  if (round > state_.round || all_done()) {
    state_.round = std::max(state_.round, round);
    queue_measurements();
  }
  report_progress(false);
}

// The audit that has ruled on the unit still holds the weights that it began with.
void ExpertsReducer::undo_if_folded(int64_t unit, const std::string& true_delta) {
  for (Expert& expert : state_.experts) {
    const auto folded = std::ranges::find(expert.history, unit, &FoldedUnit::unit);
    if (folded == expert.history.end() || folded->delta == true_delta) continue;
    if (expert.open.stage != Stage::none) decision_.withdrawn.push_back(expert.open.unit);
    close_unit(expert);
    const std::string undone = std::exchange(expert.head, folded->before).weights;
    expert.history.erase(folded, expert.history.end());
    retire_unless_needed(undone);
    drop_rounds_if(state_.saved, [&](const SavedRound& saved) {
      return saved.heads[index_of(expert)].steps_done > expert.head.steps_done;
    });
    retire_unless_needed(std::exchange(expert.previous_weights, ""));
    announce_head(expert, std::nullopt);
    report_progress(false);
  }
}

void ExpertsReducer::call_off_fold(Expert& expert) {
  OpenUnit& open = expert.open;
  open.fold = 0;
  if (!open.update.empty()) decision_.released.push_back(std::exchange(open.update, ""));
  retire_unless_needed(std::exchange(open.weights, ""));
}

void ExpertsReducer::close_unit(Expert& expert) {
  call_off_fold(expert);
  if (!expert.open.delta.empty()) decision_.released.push_back(expert.open.delta);
  expert.open = {};
}

void ExpertsReducer::announce_head(const Expert& expert, std::optional<std::string> update) {
  decision_.heads.push_back({.line = formatted("expert-{}", index_of(expert) + 1),
                             .weights = expert.head.weights,
                             .update = std::move(update),
                             .listed = false});
}

// Equal contents share one name.
void ExpertsReducer::retire_unless_needed(const std::string& weights) {
  const auto needs_it = [&](const Expert& expert) {
    return expert.head.weights == weights || expert.previous_weights == weights || expert.open.weights == weights;
  };
  const auto has_it = [&](const SavedRound& round) {
    return std::ranges::count(round.heads, weights, &ExpertPoint::weights) > 0;
  };
  if (!weights.empty() && weights != plan_.first_weights && std::ranges::none_of(state_.experts, needs_it) &&
      std::ranges::none_of(state_.saved, has_it) && std::ranges::none_of(state_.undone, has_it))
    decision_.retired.push_back(weights);
}

void ExpertsReducer::queue_check(const Tag& tag, const Expert& expert, const std::string& weights) {
  const Rows& check = plan_.clustering.clusters[index_of(expert)].check;
  decision_.jobs.push_back({tag.text(), evaluation_of(model_with(weights), check, plan_.recipe.sample_rows)});
}

}  // namespace lullwork
