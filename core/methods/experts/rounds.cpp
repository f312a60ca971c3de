#include "core/methods/experts/rounds.h"

#include <algorithm>

namespace lullwork {
namespace {

constexpr const char* last_sample_tag = "end";

}  // namespace

ExpertRounds::ExpertRounds(Transition& transition, ExpertsState& state, const Mixing& mixing)
    : config_(transition.config),
      transition_(transition),
      state_(state),
      mixing_(mixing),
      history_(state.saved, state.undone, transition.decision,
               [this](const Hash& weights) { return is_in_use(weights); }) {}

void ExpertRounds::advance() {
  history_.drop_undone();
  const int64_t round =
      state_.all_done() ? total_rounds()
                        : std::min(total_rounds() - 1, state_.steps_done() / (state_.count() * config_.recipe.steps));
  if (round > state_.round || state_.all_done()) {
    state_.round = std::max(state_.round, round);
    save_and_measure();
  }
  report_progress(false);
}

void ExpertRounds::save_and_measure() {
  history_.drop_kept_if([&](const SavedRound& saved) { return saved.round == state_.round; });
  const SavedRound& round = state_.saved.emplace_back(state_.present_round());
  const ModelRef model = routed_model(round);
  JobTag tag{tags::evaluate, {round.round, tokens_in(round)}};
  // A third number marks a measurement that ends the project.
  if (state_.all_done()) tag.numbers.push_back(++state_.final_measurements);
  transition_.queue_curve_point(tag, model);
  if (!state_.all_done() && transition_.now >= state_.next_sample) transition_.queue_sample(model);
}

void ExpertRounds::record_job(const JobTag& tag, const OwnerJobDone& done) {
  if (tag.word == tags::evaluate) return record_curve_point(tag, loss_in(done));
  if (tag.word == tags::full_evaluation) return transition_.record_full_evaluation(done);
  state_.next_sample = transition_.record_sample(done, done.seconds);
  if (tag.word == last_sample_tag && --state_.final_measurements == 0 && state_.all_done()) report_progress(true);
}

void ExpertRounds::report_progress(bool finished) {
  history_.report({state_.round, total_rounds(), state_.steps_done() * config_.step_tokens(),
                   state_.count() * state_.target_steps * config_.step_tokens(), finished});
}

bool ExpertRounds::is_in_use(const Hash& weights) const {
  return weights == config_.first_weights || std::ranges::any_of(state_.experts, [&](const Expert& expert) {
           return expert.head.weights == weights || expert.previous_weights == weights ||
                  expert.open.weights == weights;
         });
}

int64_t ExpertRounds::tokens_in(const SavedRound& round) const {
  int64_t steps = 0;
  for (const ExpertPoint& head : round.heads) steps += head.steps_done;
  return steps * config_.step_tokens();
}

ModelRef ExpertRounds::routed_model(const SavedRound& round) const {
  ModelRef model = whole_model(config_.model, config_.first_weights, config_.base);
  // At the start all experts have the first weights, so they need no routing.
  if (tokens_in(round) > 0) model.routing = Routing{config_.clustering.router, round.hashes(), mixing_};
  return model;
}

void ExpertRounds::record_curve_point(const JobTag& tag, double loss) {
  const LossPoint point{tag.numbers.at(0), tag.numbers.at(1), loss};
  transition_.decision.measurements.push_back({main_line, point});
  for (SavedRound& saved : state_.saved) {
    if (saved.round == point.round && tokens_in(saved) == point.tokens) saved.loss = loss;
  }
  const SavedRound* const lowest = best_measured(state_.saved);
  const SavedRound best = lowest != nullptr ? *lowest : state_.present_round();
  history_.drop_kept_if([&](const SavedRound& saved) {
    return saved.measured_loss() && saved.round != best.round && saved.round != state_.round;
  });
  // The best round is the one that the owner gets, so the full measurement and the last sample are of that round.
  if (tag.numbers.size() > 2) {
    const ModelRef model = routed_model(best);
    transition_.queue_full_evaluation(model, best.round, tokens_in(best));
    transition_.queue_sample(model, last_sample_tag);
  }
  report_progress(false);
}

}  // namespace lullwork
