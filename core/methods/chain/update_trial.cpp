#include "core/methods/chain/update_trial.h"

#include <algorithm>

#include "core/base/text/text.h"
#include "core/methods/chain/harm.h"

namespace lullwork {
namespace {

constexpr size_t remembered_changes = 9;
// The search for harmful deltas takes as long as this many trials.
constexpr int64_t search_trials = 6;

}  // namespace

void UpdateTrial::choose_rows(double curve_point_seconds, int64_t round_tokens) {
  const MethodConfig& config = transition_.config;
  const auto rows_timed = static_cast<double>(std::min(config.recipe.sample_rows, row_count(config.held_out)));
  chain_.trial_rows = trial_rows(curve_point_seconds / rows_timed, config.model.context, round_tokens);
}

void UpdateTrial::queue_baseline() { transition_.queue({tags::baseline}, evaluation(chain_.head, chain_.trial_rows)); }

void UpdateTrial::begin(const PendingUpdate& update) {
  if (!chain_.trial_loss) queue_baseline();
  transition_.queue({tags::trial}, evaluation(RestorePoint::from_outputs(update.blobs), chain_.trial_rows));
}

bool UpdateTrial::record_trial_loss(PendingUpdate& update, double loss) {
  update.loss = loss;
  const double before = chain_.trial_loss.value_or(loss);
  const bool is_harmful = loss - before > harm_allowed(before, chain_.trial_changes);
  if (!is_harmful || chain_.sought_harmful_deltas || update.results != chain_.results_to_aggregate()) return true;
  chain_.sought_harmful_deltas = true;
  const int64_t rows = chain_.trial_rows * search_trials / std::max(search_trials, std::ssize(update.results) + 1);
  EvaluateJob job = evaluation(chain_.head, std::max<int64_t>(1, rows));
  transition_.queue({single_delta_tag, {0}}, job);
  for (const auto& [unit, result] : update.results) {
    job.subtracted_delta = result.blob;
    transition_.queue({single_delta_tag, {unit}}, job);
  }
  return false;
}

bool UpdateTrial::record_single_loss(PendingUpdate& update, int64_t unit, double loss) {
  update.single_losses[unit] = loss;
  if (update.single_losses.size() <= update.results.size()) return false;
  const double before = update.single_losses.at(0);
  std::map<int64_t, double> harms;
  for (const auto& [id, result] : update.results) harms[id] = update.single_losses.at(id) - before;
  for (const int64_t suspect : harmful_units(harms, harm_allowed(before, chain_.trial_changes))) {
    const auto held = chain_.results.find(suspect);
    if (held == chain_.results.end() || held->second != update.results.at(suspect)) continue;
    held->second.doubted = true;
    transition_.decision.suspects[suspect] =
        formatted("By itself, it raises the held-out loss from {:.3f} to {:.3f}.", before, before + harms.at(suspect));
  }
  return true;
}

void UpdateTrial::advance_baseline(const PendingUpdate& update) {
  if (!chain_.trial_loss) return;
  chain_.trial_changes.push_back(update.loss - *chain_.trial_loss);
  if (chain_.trial_changes.size() > remembered_changes) chain_.trial_changes.erase(chain_.trial_changes.begin());
  chain_.trial_loss = update.loss;
}

EvaluateJob UpdateTrial::evaluation(const RestorePoint& point, int64_t rows) const {
  return transition_.evaluation(point.model(transition_.config), transition_.config.held_out, rows);
}

}  // namespace lullwork
