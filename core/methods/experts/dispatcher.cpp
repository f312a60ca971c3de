#include "core/methods/experts/dispatcher.h"

#include <algorithm>

#include "core/methods/common/schedule.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// A shorter unit would spend all its steps ramping up the learning rate, and would not be worth a delta.
constexpr int64_t min_unit_steps = 5;

}  // namespace

void ExpertDispatcher::hand_out(const WorkWanted& wanted) {
  const int64_t step_tokens = config_.step_tokens();
  const auto max_steps = static_cast<int64_t>(wanted.speed * max_unit_seconds / static_cast<double>(step_tokens));
  const int64_t min_steps = std::min(min_unit_steps, config_.recipe.steps);
  transition_.decision.reason = reason_to_wait(wanted);
  if (!transition_.decision.reason.empty()) return;
  if (max_steps < min_steps) return transition_.refuse_as_too_slow(wanted.speed, min_steps * step_tokens);
  Expert* expert = free_expert(wanted);
  if (expert == nullptr) expert = take_back_overdue_expert(wanted);
  if (expert != nullptr) return offer(*expert, wanted, max_steps);
  transition_.decision.reason = "Every expert that is not finished is being trained by somebody else.";
}

std::string ExpertDispatcher::reason_to_wait(const WorkWanted& wanted) const {
  if (state_.all_done()) return "All experts are trained, and the final model is being measured.";
  int64_t with_newcomers = 0;
  for (const Expert& expert : state_.experts) {
    const OpenUnit& open = expert.open;
    // The device waits for its own expert, since it would have to download a whole snapshot for another.
    if (open.phase == OpenUnit::Phase::aggregating && expert.device == wanted.device &&
        expert.head.steps_done + open.steps < state_.target_steps)
      return "This device's expert is being updated.";
    with_newcomers += open.phase == OpenUnit::Phase::leased && open.newcomer && transition_.now < open.deadline ? 1 : 0;
  }
  const auto share = static_cast<int64_t>(wanted.newcomers_share * static_cast<double>(state_.count()));
  if (wanted.newcomer && wanted.newcomers_share < 1 && with_newcomers >= std::max<int64_t>(1, share))
    return "Newcomers already hold their share of the experts.";
  return "";
}

// The device's own expert comes first. Next is one that nobody has begun, since the device has the first weights
// already. Otherwise it is the expert that is furthest behind.
Expert* ExpertDispatcher::free_expert(const WorkWanted& wanted) {
  const auto rank = [&](const Expert& expert) {
    return std::tuple(expert.device != wanted.device, !expert.device.empty(), expert.head.steps_done);
  };
  Expert* best = nullptr;
  for (Expert& expert : state_.experts) {
    if (expert.open.phase != OpenUnit::Phase::none || expert.head.steps_done == state_.target_steps) continue;
    if (best == nullptr || rank(expert) < rank(*best)) best = &expert;
  }
  return best;
}

Expert* ExpertDispatcher::take_back_overdue_expert(const WorkWanted& wanted) {
  for (Expert& expert : state_.experts) {
    const OpenUnit& open = expert.open;
    const bool is_doubted = open.phase == OpenUnit::Phase::doubted;
    if ((open.phase != OpenUnit::Phase::leased && !is_doubted) || transition_.now < open.deadline) continue;
    // A doubted unit is redone by another device, if any is idle.
    if (is_doubted && expert.device == wanted.device && !wanted.other_speeds.empty()) continue;
    expert.redone = expert.redone || is_doubted;
    ++expert.times_overdue;
    transition_.decision.withdrawn.push_back(open.unit);
    chains_.close_unit(expert);
    return &expert;
  }
  return nullptr;
}

void ExpertDispatcher::offer(Expert& expert, const WorkWanted& wanted, int64_t max_steps) {
  const int64_t index = state_.index_of(expert);
  const int64_t first_step = expert.head.steps_done;
  const Schedule schedule(config_.recipe, config_.model.context, state_.target_steps * config_.step_tokens(),
                          {0, first_step});
  TrainJob job{.model = whole_model(config_.model, expert.head.weights, config_.base),
               .seed = transition_.unit_seed((first_step * state_.count()) + index),
               .rate_scales = schedule.rate_scales(0),
               .optimiser = config_.recipe.optimiser};
  job.rate_scales.resize(std::min(job.steps(), max_steps));
  const int64_t rows = config_.recipe.rows_per_step;
  append_rows(job.rows, config_.clustering.clusters[index].training, first_step * rows, job.steps() * rows);
  const int64_t tokens = job.steps() * config_.step_tokens();

  // The baseline waits for the expert's first unit, so that hundreds of baselines do not hold up the first updates.
  if (expert.device.empty()) chains_.queue_baseline(expert);
  expert.device = wanted.device;
  expert.open = {.phase = OpenUnit::Phase::leased,
                 .unit = wanted.unit,
                 .steps = job.steps(),
                 .deadline = transition_.now + allowed_seconds(tokens, wanted.speed, expert.times_overdue),
                 .newcomer = wanted.newcomer};
  transition_.decision.offer = {std::move(job), state_.round + 1, tokens};
}

}  // namespace lullwork
