#include "core/methods/experts/chains.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// An honest unit can raise the loss by several percent, while the learning rate of a trained model warms up again.
constexpr double harmful_loss_ratio = 1.15;
// A newcomer runs at most three units ahead of its audits.
constexpr size_t undoable_units = 4;
constexpr double audit_wait_seconds = 60;

}  // namespace

void ExpertChains::take_result(const ResultArrived& result) {
  const auto expert = std::ranges::find(state_.experts, result.unit, [](const Expert& each) { return each.open.unit; });
  if (expert != state_.experts.end()) {
    take_open_result(*expert, result);
  } else if (!result.doubted) {
    undo_if_applied(result.unit, result.blobs.at("delta"));
  }
}

void ExpertChains::lose_unit(int64_t unit) {
  for (Expert& expert : state_.experts) {
    if (expert.open.unit == unit) return close_unit(expert);
  }
  undo_if_applied(unit, Hash());
}

void ExpertChains::queue_baseline(const Expert& expert) {
  queue_check({tags::baseline, {state_.index_of(expert)}}, expert, config_.first_weights);
}

void ExpertChains::record_baseline(const JobTag& tag, double loss) {
  Expert& expert = state_.experts.at(tag.numbers.at(0));
  expert.first_loss = expert.head.loss = expert.head.reference_loss = loss;
}

void ExpertChains::take_open_result(Expert& expert, const ResultArrived& result) {
  OpenUnit& open = expert.open;
  const Hash& delta = result.blobs.at("delta");
  const bool waits_for_audit = result.doubted && !expert.redone;
  if (open.phase == OpenUnit::Phase::aggregating && open.delta == delta && !waits_for_audit) return;
  cancel_aggregation(expert);
  if (open.delta != delta) {
    open.suspected = false;
    transition_.decision.kept.push_back(delta);
    if (!open.delta.empty()) transition_.decision.released.push_back(open.delta);
    open.delta = delta;
  }
  if (waits_for_audit) {
    open.phase = OpenUnit::Phase::doubted;
    open.deadline = std::max(open.deadline, transition_.now + audit_wait_seconds);
    return;
  }
  open.phase = OpenUnit::Phase::aggregating;
  open.aggregation = ++state_.aggregations;
  // The trial's tag has the same two numbers.
  const JobTag tag{tags::aggregate, {state_.index_of(expert), open.aggregation}};
  transition_.queue(tag, AggregateJob{.weights = expert.head.weights,
                                      .deltas = {{delta, 1, result.scale}},
                                      .rate = config_.recipe.outer_rate,
                                      .keeps_state = false});
}

void ExpertChains::record_aggregation(const JobTag& tag, const OwnerJobDone& done) {
  Expert& expert = state_.experts.at(tag.numbers.at(0));
  const bool is_wanted = expert.open.aggregation == tag.numbers.at(1);
  if (transition_.pause_if_diverged(done)) {
    if (is_wanted) close_unit(expert);
  } else if (is_wanted) {
    expert.open.weights = done.blobs.at("weights");
    expert.open.update = done.blobs.at("update");
    // Rounds may pass before the update is published.
    transition_.decision.kept.push_back(expert.open.update);
    queue_check({tags::trial, tag.numbers}, expert, expert.open.weights);
  } else {
    retire_unless_needed(done.blobs.at("weights"));
  }
}

void ExpertChains::record_trial(const JobTag& tag, double loss) {
  Expert& expert = state_.experts.at(tag.numbers.at(0));
  OpenUnit& open = expert.open;
  if (open.aggregation != tag.numbers.at(1)) return;
  const bool is_harmful = config_.tries_updates && loss > harmful_loss_ratio * expert.head.reference_loss;
  if (!is_harmful || open.suspected || expert.redone) return publish(expert, loss, is_harmful);
  cancel_aggregation(expert);
  open.phase = OpenUnit::Phase::doubted;
  open.suspected = true;
  open.deadline = std::max(open.deadline, transition_.now + audit_wait_seconds);
  transition_.decision.suspects[open.unit] =
      formatted("It raises its expert's held-out loss from {:.3f} to {:.3f}.", expert.head.loss, loss);
}

void ExpertChains::publish(Expert& expert, double loss, bool is_harmful) {
  const OpenUnit open = expert.open;
  expert.undoable.push_back({open.unit, open.delta, expert.head});
  if (expert.undoable.size() > undoable_units) expert.undoable.erase(expert.undoable.begin());
  const Hash oldest = std::exchange(expert.previous_weights, expert.head.weights);
  expert.head = {open.weights, expert.head.steps_done + open.steps, loss,
                 is_harmful ? loss : std::min(loss, expert.head.reference_loss)};
  expert.times_overdue = 0;
  expert.redone = false;
  announce_head(expert, open.update);
  close_unit(expert);
  retire_unless_needed(oldest);
  rounds_.advance();
}

// The weights from before the unit still exist, because the audit that has ruled on the unit holds them.
void ExpertChains::undo_if_applied(int64_t unit, const Hash& true_delta) {
  for (Expert& expert : state_.experts) {
    const auto applied = std::ranges::find(expert.undoable, unit, &AppliedUnit::unit);
    if (applied == expert.undoable.end() || applied->delta == true_delta) continue;
    if (expert.open.phase != OpenUnit::Phase::none) transition_.decision.withdrawn.push_back(expert.open.unit);
    close_unit(expert);
    const Hash undone = std::exchange(expert.head, applied->before).weights;
    expert.undoable.erase(applied, expert.undoable.end());
    retire_unless_needed(undone);
    rounds_.history().drop_kept_if([&](const SavedRound& saved) {
      return saved.heads[state_.index_of(expert)].steps_done > expert.head.steps_done;
    });
    retire_unless_needed(std::exchange(expert.previous_weights, {}));
    announce_head(expert);
    rounds_.report_progress(false);
  }
}

void ExpertChains::cancel_aggregation(Expert& expert) {
  OpenUnit& open = expert.open;
  open.aggregation = 0;
  if (!open.update.empty()) transition_.decision.released.push_back(std::exchange(open.update, {}));
  retire_unless_needed(std::exchange(open.weights, {}));
}

void ExpertChains::close_unit(Expert& expert) {
  cancel_aggregation(expert);
  if (!expert.open.delta.empty()) transition_.decision.released.push_back(expert.open.delta);
  expert.open = {};
}

void ExpertChains::announce_head(const Expert& expert, std::optional<Hash> update) {
  transition_.decision.heads.push_back({.line = formatted("expert-{}", state_.index_of(expert) + 1),
                                        .weights = expert.head.weights,
                                        .update = std::move(update),
                                        .listed = false});
}

void ExpertChains::queue_check(const JobTag& tag, const Expert& expert, const Hash& weights) {
  const Rows& check = config_.clustering.clusters[state_.index_of(expert)].check;
  transition_.queue(
      tag, evaluation_of(whole_model(config_.model, weights, config_.base), check, config_.recipe.sample_rows));
}

}  // namespace lullwork
