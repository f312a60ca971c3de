#include "core/methods/grpo/reducer.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/memory_estimates.h"
#include "core/methods/common/unit_time.h"
#include "core/methods/grpo/round_size.h"

namespace lullwork {
namespace {

// A learner that finishes sooner than this would spend most of its time on transfers, and its delta would be noisier.
constexpr double min_learner_seconds = 10;
constexpr size_t max_learner_batches = 128;
constexpr int64_t max_learner_steps = 32;
// No new rollouts are asked for while this many rounds' worth wait or are being written, as they would only go stale.
constexpr double max_rounds_ahead = 1.5;
// Between two tests of the accuracy, the crowd writes this many times a test's answers.
constexpr int64_t rollouts_per_tested_prompt = 10;
constexpr int64_t min_streak_to_pause = 1024;

}  // namespace

// A round's loss is the share of the held-out prompts that it answers wrongly.
std::optional<RolloutPoint> most_accurate_round(const ChainState& chain) {
  const RestorePoint& best = chain.best();
  return best.loss ? std::optional(RolloutPoint{.round = best.round, .accuracy = 1 - *best.loss}) : std::nullopt;
}

GrpoReducer::GrpoReducer(const MethodConfig& config, const StoredChain& stored, double now, const GrpoOptions& options)
    : ChainReducer(config, stored, now),
      options_(options),
      work_(stored.work_as<GrpoWork>()),
      tracker_(transition_, work_.rollouts, {options.rollouts, KeptRollouts::informative, /*delivers_early=*/true},
               *this) {}

Json GrpoReducer::work_state() const { return work_; }

int64_t GrpoReducer::expected_rounds() const {
  const RestorePoint& head = chain_.head;
  if (head.aggregated_tokens == 0) return config_.prompts.expected_rounds;
  const double done =
      std::min(1.0, static_cast<double>(head.aggregated_tokens) / static_cast<double>(chain_.target_tokens));
  return static_cast<int64_t>(std::ceil(static_cast<double>(head.round) / done));
}

std::optional<ModelRef> GrpoReducer::model_in_round(int64_t round) const {
  if (round == chain_.head.round) return chain_.head.model(config_);
  const auto point = std::ranges::find(chain_.kept, round, &RestorePoint::round);
  return point == chain_.kept.end() ? std::nullopt : std::optional(point->model(config_));
}

void GrpoReducer::hand_out(const WorkWanted& wanted) {
  choose_unit(wanted);
  const std::optional<Offer>& offer = transition_.decision.offer;
  if (!offer) return;
  const auto point = std::ranges::find(chain_.kept, profile_of(offer->job).model.weights, &RestorePoint::weights);
  const int64_t bytes = std::holds_alternative<RolloutJob>(offer->job) ? 0 : offer->tokens * bytes_per_rollout_token;
  work_.downloads.add_download(config_, wanted.device, point == chain_.kept.end() ? chain_.head.round : point->round,
                               bytes, transition_.now);
}

void GrpoReducer::choose_unit(const WorkWanted& wanted) {
  const Pace pace = size_round(wanted);
  const int64_t round = chain_.head.round;
  if (offer_learning(wanted, pace) ||
      tracker_.offer_verification(wanted, round, !needs_rollouts(), work_.downloads.round_held_by(wanted.device)) ||
      tracker_.refuses(wanted) || offer_test(wanted, pace))
    return;
  if (!needs_rollouts() && wanted.speed >= pace.mean_speed / 2) tracker_.abandon_an_overdue_unit();
  if (!needs_rollouts()) {
    return tracker_.refuse(wanted, all_rounds_done()
                                       ? "All rounds are done, and the final model is being measured."
                                       : "Enough answers are waiting, and the model is being trained on them.");
  }
  const PromptSpan span{work_.next_prompt, tracker_.prompts_for(wanted, pace.unit_seconds)};
  work_.next_prompt += span.count;
  // Up to two more rounds pass before the rollouts are trained on.
  const int64_t sampled =
      work_.downloads.round_for(wanted.device, round, std::max<int64_t>(0, options_.staleness - 2), transition_.now);
  tracker_.offer_rollouts(wanted, {.span = span, .round = model_in_round(sampled) ? sampled : round}, round + 1);
}

// A unit takes half of a round's time, so that its rollouts are seldom more than two rounds old when they are used.
GrpoReducer::Pace GrpoReducer::size_round(const WorkWanted& wanted) {
  double summed_speed = wanted.speed;
  for (const auto& [unit, assignment] : work_.rollouts.generating)
    summed_speed += static_cast<double>(assignment.speed);
  const Crowd crowd{.devices = std::ssize(wanted.other_devices) + 1,
                    .speed = summed_speed / static_cast<double>(work_.rollouts.generating.size() + 1),
                    .rollout_tokens = tracker_.group_tokens() / static_cast<double>(options_.rollouts.samples),
                    .unit_rollouts = tracker_.min_prompts() * options_.rollouts.samples};
  const int64_t rollouts = rollouts_in_round(config_.recipe, config_.model, config_.prompts.uplink_mbit, crowd);
  // A round follows the size of the crowd until it is full.
  if (!fills_round(assigned())) work_.round_rollouts = rollouts;
  const double round_seconds =
      static_cast<double>(rollouts) * crowd.rollout_tokens / (crowd.speed * static_cast<double>(crowd.devices));
  return {std::min(options_.rollouts.unit_seconds, round_seconds / 2), crowd.speed};
}

bool GrpoReducer::offer_test(const WorkWanted& wanted, const Pace& pace) {
  if (work_.test && !model_in_round(work_.test->round)) work_.test.reset();
  if (!work_.test || work_.test->queue.remaining(test_prompts()) == 0) return false;
  const PromptSpan span = work_.test->queue.take(tracker_.prompts_for(wanted, pace.unit_seconds, true), test_prompts());
  tracker_.offer_rollouts(wanted, {.span = span, .round = work_.test->round, .held_out = true}, chain_.head.round + 1);
  return true;
}

RolloutTally GrpoReducer::assigned() const {
  RolloutTally all;
  for (const auto& [unit, learner] : work_.learners) all.add(learner.tally);
  return all;
}

bool GrpoReducer::fills_round(const RolloutTally& tally) const {
  return tally.rollouts > 0 && (tally.rollouts >= work_.round_rollouts ||
                                chain_.head.aggregated_tokens + tally.answer_tokens >= chain_.target_tokens);
}

bool GrpoReducer::needs_rollouts() const {
  if (all_rounds_done()) return false;
  RolloutTally waiting;
  for (const auto& [unit, batch] : work_.batches) {
    if (batch.learner == 0) waiting.add(batch.tally);
  }
  const auto coming = static_cast<double>(tracker_.undelivered_rollouts());
  // The last round needs at least one informative group, even if that takes more than the budget.
  if (coming == 0 && waiting.rollouts == 0 && !fills_round(assigned())) return true;
  const int64_t tokens = chain_.head.aggregated_tokens + assigned().answer_tokens + waiting.answer_tokens +
                         work_.uninformative.answer_tokens;
  return static_cast<double>(tokens) + (coming * tracker_.answer_tokens()) <
             static_cast<double>(chain_.target_tokens) &&
         coming + static_cast<double>(waiting.rollouts) < max_rounds_ahead * static_cast<double>(work_.round_rollouts);
}

// Every round waits for its learners, so slow devices and newcomers only generate while others are there to train.
bool GrpoReducer::may_learn(const WorkWanted& wanted, const Pace& pace) const {
  if (all_rounds_done() || chain_.pending || fills_round(assigned())) return false;
  if (wanted.memory_bytes > 0 && wanted.memory_bytes < gpu_memory_bytes(config_.model, {})) return false;
  return wanted.speed >= pace.mean_speed / 2 && (!wanted.newcomer || wanted.newcomers_share >= 1);
}

bool GrpoReducer::offer_learning(const WorkWanted& wanted, const Pace& pace) {
  if (!may_learn(wanted, pace)) return false;
  const double capacity =
      std::min(wanted.speed * work_.training_speedup * std::max(min_learner_seconds, pace.unit_seconds),
               max_rollout_tokens / 2.0);
  Learner learner{.tally = work_.uninformative,
                  .uninformative = work_.uninformative,
                  .started = transition_.now,
                  .speed = wanted.speed};
  RolloutTally round = assigned();
  round.add(work_.uninformative);
  std::vector<int64_t> units;
  for (const auto& [unit, batch] : work_.batches) {
    if (batch.learner != 0) continue;
    const bool is_full = learner.tally.kept_tokens + batch.tally.kept_tokens > max_rollout_tokens;
    if (!is_full) {
      units.push_back(unit);
      learner.tally.add(batch.tally);
      round.add(batch.tally);
    }
    if (is_full || fills_round(round) || static_cast<double>(learner.tally.kept_tokens) >= capacity ||
        units.size() == max_learner_batches) {
      offer_batches(wanted, units, learner);
      return true;
    }
  }
  return false;
}

void GrpoReducer::offer_batches(const WorkWanted& wanted, const std::vector<int64_t>& units, Learner learner) {
  const Recipe& recipe = config_.recipe;
  const RolloutTally& tally = learner.tally;
  // A learner of a large round takes more steps than the recipe's, in place of larger ones.
  const int64_t steps = std::min(
      tally.kept_groups, std::max(recipe.steps, std::min(tally.rollouts / recipe.rows_per_step, max_learner_steps)));
  const double left =
      1 - (static_cast<double>(chain_.head.aggregated_tokens) / static_cast<double>(chain_.target_tokens));
  PolicyGradientJob job{.model = chain_.head.model(config_),
                        .rollouts = {.tokens = tally.kept_tokens},
                        .seed = transition_.unit_seed(units.front()),
                        .rate_scales = std::vector(steps, std::min(1.0, left / std::max(recipe.decay_share, 1e-9))),
                        .optimiser = recipe.optimiser,
                        .temperature = options_.rollouts.temperature,
                        .clip = options_.clip};
  for (const int64_t unit : units) {
    work_.batches.at(unit).learner = wanted.unit;
    job.rollouts.blobs.push_back(work_.batches.at(unit).blob);
  }
  learner.deadline = transition_.now +
                     allowed_seconds(tally.kept_tokens, wanted.speed * work_.training_speedup, work_.overdue_learners);
  work_.learners[wanted.unit] = learner;
  work_.uninformative = {};
  transition_.decision.offer = {std::move(job), chain_.head.round + 1, tally.kept_tokens};
}

void GrpoReducer::on_rollouts(int64_t unit, const GradedUnit& graded) {
  const RolloutTally& tally = graded.tally;
  if (graded.assignment.held_out) {
    if (!work_.test || work_.test->round != graded.assignment.round) return;
    work_.test->tally.add(tally);
    if (work_.test->tally.rollouts < test_prompts()) return;
    record_accuracy(*work_.test);
    return work_.test.reset();
  }
  work_.answers += tally.rollouts;
  if (!graded.kept.empty()) {
    work_.streak = {};
    work_.batches[unit] = {graded.kept, graded.assignment.round, tally};
    const bool is_stale = chain_.head.round - graded.assignment.round > options_.staleness;
    work_.stale_answers += is_stale ? tally.rollouts : 0;
    if (is_stale) drop_batch(unit);
    return;
  }
  work_.uninformative.add(tally);
  work_.streak.add(tally);
  if (work_.streak.rollouts >= std::max(min_streak_to_pause, work_.round_rollouts) && !all_rounds_done())
    pause(stall_after(std::exchange(work_.streak, {}), options_.rollouts.max_tokens));
}

// A lost unit's training prompts come round again in the next pass, but a test needs all of its prompts.
void GrpoReducer::on_lost(const RolloutAssignment& assignment) {
  if (assignment.held_out && work_.test && work_.test->round == assignment.round)
    work_.test->queue.requeued.push_back(assignment.span);
}

void GrpoReducer::drop_batch(int64_t unit) {
  if (const auto batch = work_.batches.extract(unit)) transition_.decision.retired.push_back(batch.mapped().blob);
}

void GrpoReducer::take_result(const ResultArrived& result) {
  if (tracker_.take_result(result) || !work_.learners.contains(result.unit)) return;
  const Learner& learner = work_.learners.at(result.unit);
  if (!chain_.results.contains(result.unit)) {
    const double speed =
        static_cast<double>(learner.tally.kept_tokens) / std::max(0.01, transition_.now - learner.started);
    work_.training_speedup = std::lerp(work_.training_speedup, std::clamp(speed / learner.speed, 0.3, 30.0), 0.25);
  }
  chain_.results[result.unit] = {result.blobs.at("delta"), learner.tally.answer_tokens, result.doubted, result.scale};
  check_round();
}

void GrpoReducer::take_judgement(const ResultJudged& judged) {
  tracker_.take_judgement(judged);
  if (!judged.is_accepted) requeue(judged.unit);
}

bool GrpoReducer::take_own_job(const OwnerJobDone& done) { return tracker_.take_grades(done); }

void GrpoReducer::requeue(int64_t unit) {
  tracker_.take_loss(unit);
  // An audit has revoked rollouts that were delivered, so a delta that learnt from them must go too.
  if (const auto batch = work_.batches.find(unit); batch != work_.batches.end()) {
    if (const int64_t learner = batch->second.learner; learner != 0)
      requeue(transition_.decision.withdrawn.emplace_back(learner));
    return drop_batch(unit);
  }
  const auto learner = work_.learners.extract(unit);
  if (!learner) return;
  work_.uninformative.add(learner.mapped().uninformative);
  for (auto& [id, batch] : work_.batches) {
    if (batch.learner == unit) batch.learner = 0;
  }
  chain_.results.erase(unit);
}

void GrpoReducer::take_back_overdue_learners() {
  for (const auto& [unit, learner] : std::map(work_.learners)) {
    if (chain_.results.contains(unit) || transition_.now < learner.deadline) continue;
    ++work_.overdue_learners;
    requeue(transition_.decision.withdrawn.emplace_back(unit));
  }
}

void GrpoReducer::pass_time() {
  tracker_.pass_time();
  take_back_overdue_learners();
  if (!all_rounds_done() || work_.finished || work_.test || !tracker_.is_idle()) return;
  work_.finished = true;
  report_progress(true);
}

void GrpoReducer::close_round_if_ready() {
  if (fills_round(assigned()) && chain_.results.size() == work_.learners.size()) aggregate();
}

void GrpoReducer::open_round() {
  tracker_.abandon_all();
  while (!work_.batches.empty()) drop_batch(work_.batches.begin()->first);
  chain_.results.clear();
  work_.learners.clear();
  work_.uninformative = work_.streak = {};
  work_.test.reset();
  work_.finished = false;
  work_.downloads = {};
  std::erase_if(work_.curve, [&](const CurvePoint& point) { return point.round > chain_.head.round; });
}

void GrpoReducer::continue_after(const PendingUpdate& /*published*/) {
  const int64_t round = chain_.head.round;
  const RolloutTally trained = assigned();
  CurvePoint& point = point_of_round(work_.curve, round);
  point.reward = trained.mean(trained.reward);
  point.answer_tokens = trained.mean_length();
  thin_out(work_.curve);
  work_.rollouts_since_test += trained.rollouts;

  for (const auto& [unit, batch] : std::map(work_.batches)) {
    const bool is_stale = batch.learner == 0 && round - batch.round > options_.staleness;
    work_.stale_answers += is_stale ? batch.tally.rollouts : 0;
    if (is_stale || batch.learner != 0) drop_batch(unit);
  }
  chain_.results.clear();
  work_.learners.clear();
  work_.overdue_learners = 0;
  work_.downloads.forget_rounds_before(round - options_.staleness);
  tracker_.abandon_if([&](const RolloutAssignment& unit) {
    if (unit.held_out || round - unit.round <= options_.staleness) return false;
    work_.answers += unit.span.count * options_.rollouts.samples;
    work_.stale_answers += unit.span.count * options_.rollouts.samples;
    return true;
  });
}

void GrpoReducer::measure_head() {
  const int64_t round = chain_.head.round;
  // A test gives way to that of the last round, and ends when its weights are no longer sure to be kept.
  if (work_.test && (all_rounds_done() || round - work_.test->round >= rounds_in_use())) {
    work_.test.reset();
    tracker_.abandon_if([](const RolloutAssignment& unit) { return unit.held_out; });
  }
  if (all_rounds_done()) tracker_.abandon_if([](const RolloutAssignment& /*any*/) { return true; });
  const bool is_due =
      round == 0 || all_rounds_done() || work_.rollouts_since_test >= rollouts_per_tested_prompt * test_prompts();
  if (work_.test || !is_due || chain_.head.loss) return;
  work_.test = {.round = round};
  work_.rollouts_since_test = 0;
}

void GrpoReducer::record_accuracy(const AccuracyTest& test) {
  CurvePoint& point = point_of_round(work_.curve, test.round);
  point.accuracy = test.tally.accuracy();
  const double error_rate = 1 - point.accuracy.value_or(0);
  if (chain_.head.round == test.round) chain_.head.loss = error_rate;
  for (RestorePoint& kept : chain_.kept) {
    if (kept.round == test.round) kept.loss = error_rate;
  }
  transition_.decision.log.push_back(
      formatted("Round {}: held-out accuracy {:.1f}%.", test.round, 100 * (1 - error_rate)));
  const std::optional<Stall> collapse =
      collapse_in(point, most_accurate_round(chain_).value_or(point), test.tally.rollouts);
  if (collapse && !all_rounds_done()) pause(*collapse);
}

void GrpoReducer::pause(const Stall& stall) {
  transition_.decision.divergence = stall.reason;
  transition_.decision.advice = stall.advice;
}

}  // namespace lullwork
