#include "core/methods/rollouts/rollout_tracker.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

constexpr const char* reward_tag = "reward";
constexpr int64_t with_referee = -1;
constexpr int64_t max_unit_prompts = 8192;
// New rollouts wait while the server has this many units to reward, or while this many more than one for each device
// wait for their verification.
constexpr int64_t max_backlog = 256;
// The server answers every waiting request again after each event. Once the idle devices times all devices are more
// than this, an idle device is told to come back instead.
constexpr int64_t max_waiting_cost = 256;
constexpr double idle_requests_per_second = 20;
constexpr double overdue_urgency = 2;
constexpr size_t shown_examples = 3;
constexpr double seconds_between_examples = 5;

uint32_t short_id(const std::string& device) {
  uint32_t id = 0;
  // A device's id begins with 16 digits of its volunteer's key.
  for (const unsigned char letter : std::string_view(device).substr(0, 16)) id = (id * 31) + letter;
  return id;
}

}  // namespace

double RolloutTracker::group_tokens(bool held_out) const {
  return transition_.config.prompts.mean_tokens + (static_cast<double>(samples(held_out)) * answer_tokens());
}

double RolloutTracker::verified_per_prompt(bool held_out) const {
  const PromptConfig& prompts = transition_.config.prompts;
  return prompts.verified_share * group_tokens(held_out) / (prompts.mean_tokens + answer_tokens());
}

int64_t RolloutTracker::min_prompts(bool held_out) const {
  const double verified = verified_per_prompt(held_out);
  return std::max((min_unit_rollouts + samples(held_out) - 1) / samples(held_out),
                  verified > 0 ? static_cast<int64_t>(std::ceil(1 / verified)) : 1);
}

int64_t RolloutTracker::prompts_for(const WorkWanted& wanted, double seconds, bool held_out) const {
  const int64_t most =
      std::min(max_unit_prompts, max_rollout_tokens / (samples(held_out) * transition_.config.model.context));
  const double fitting = std::min(wanted.speed * seconds / group_tokens(held_out), static_cast<double>(most));
  return std::max(static_cast<int64_t>(fitting), std::clamp<int64_t>(most, 1, min_prompts(held_out)));
}

int64_t RolloutTracker::undelivered_rollouts() const {
  int64_t prompts = 0;
  const auto add = [&](const RolloutAssignment& unit) { prompts += unit.held_out ? 0 : unit.span.count; };
  for (const auto& [id, unit] : state_.generating) add(unit);
  for (const auto& [id, unit] : state_.grading) add(unit);
  for (const auto& [id, unit] : state_.graded) {
    if (!unit.is_delivered) add(unit.assignment);
  }
  return prompts * rules_.options.samples;
}

void RolloutTracker::refuse(const WorkWanted& wanted, std::string reason) {
  transition_.decision.reason = std::move(reason);
  const int64_t idle = std::ssize(wanted.idle_devices);
  if (idle * std::ssize(wanted.other_devices) > max_waiting_cost)
    transition_.decision.ask_again_seconds = std::max(2.0, static_cast<double>(idle) / idle_requests_per_second);
}

bool RolloutTracker::refuses(const WorkWanted& wanted) {
  const auto fewest_tokens = std::llround(static_cast<double>(min_prompts()) * group_tokens());
  if (wanted.speed * max_unit_seconds < static_cast<double>(fewest_tokens)) {
    transition_.refuse_as_too_slow(wanted.speed, fewest_tokens);
  } else if (std::ssize(state_.grading) >= max_backlog) {
    refuse(wanted, "The project's server is still scoring earlier answers.");
  } else if (std::ssize(state_.graded) >= max_backlog + std::ssize(wanted.other_devices)) {
    refuse(wanted, "Earlier answers are still being verified.");
  }
  return !transition_.decision.reason.empty();
}

Rows RolloutTracker::prompts_of(const RolloutAssignment& assignment) const {
  const MethodConfig& config = transition_.config;
  Rows prompts;
  append_rows(prompts, assignment.held_out ? config.held_out : config.training, assignment.span.first,
              assignment.span.count);
  return prompts;
}

void RolloutTracker::offer_rollouts(const WorkWanted& wanted, RolloutAssignment assignment, int64_t credit_round) {
  const MethodConfig& config = transition_.config;
  const int64_t tokens = std::llround(static_cast<double>(assignment.span.count) * group_tokens(assignment.held_out));
  assignment.volunteer = short_id(wanted.device);
  assignment.newcomer = wanted.newcomer;
  assignment.speed = std::llround(wanted.speed);
  assignment.deadline = std::llround(transition_.now + allowed_seconds(tokens, wanted.speed, 1));
  state_.generating[wanted.unit] = assignment;
  transition_.decision.offer = {RolloutJob{.model = consumer_.model_in_round(assignment.round).value_or(ModelRef()),
                                           .prompts = prompts_of(assignment),
                                           .first_number = assignment.span.first,
                                           .samples = samples(assignment.held_out),
                                           .max_tokens = rules_.options.max_tokens,
                                           .temperature = assignment.held_out ? 0 : rules_.options.temperature,
                                           .seed = config.seed,
                                           .stop = config.sample.stop},
                                credit_round, tokens};
}

void RolloutTracker::queue_grading(int64_t unit, const RolloutAssignment& assignment, const Hash& rollouts) {
  const PromptConfig& prompts = transition_.config.prompts;
  RewardJob job{.unit = unit,
                .rollouts = rollouts,
                .prompts = prompts_of(assignment),
                .first_number = assignment.span.first,
                .keeps = assignment.held_out ? KeptRollouts::none : rules_.keeps};
  for (const RowRange& range : job.prompts) job.records.push_back(prompts.records.at(range.shard));
  if (prompts.verified_share > 0) {
    const auto affordable =
        static_cast<int64_t>(verified_per_prompt(assignment.held_out) * static_cast<double>(assignment.span.count));
    job.sample_size = std::max<int64_t>(affordable, 1);
  }
  state_.grading[unit] = assignment;
  transition_.queue({reward_tag, {unit}}, std::move(job));
}

bool RolloutTracker::take_result(const ResultArrived& result) {
  if (const auto generated = state_.generating.extract(result.unit)) {
    queue_grading(result.unit, generated.mapped(), result.blobs.at("rollouts"));
    return true;
  }
  if (result.doubted) return state_.verifying.contains(result.unit) && take_loss(result.unit);
  const auto verified = state_.verifying.extract(result.unit);
  if (verified) take_verification(result, verified.mapped());
  return !verified.empty();
}

bool RolloutTracker::take_loss(int64_t unit) {
  for (auto* const units : {&state_.generating, &state_.grading}) {
    if (const auto lost = units->extract(unit)) {
      consumer_.on_lost(lost.mapped());
      return true;
    }
  }
  if (state_.graded.contains(unit)) {
    settle(unit, false);
    return true;
  }
  for (auto& [id, graded] : state_.graded) {
    if (graded.verifier == unit) graded.verifier = 0;
  }
  return state_.verifying.erase(unit) > 0;
}

bool RolloutTracker::take_grades(const OwnerJobDone& done) {
  const JobTag tag = JobTag::parse(done.tag);
  if (tag.word != reward_tag) return false;
  const int64_t unit = tag.numbers.at(0);
  const auto assignment = state_.grading.extract(unit);
  if (!assignment) {
    for (const auto& [name, blob] : done.blobs) transition_.decision.retired.push_back(blob);
    return true;
  }
  const auto blob = [&](const char* name) { return done.blobs.contains(name) ? done.blobs.at(name) : Hash(); };
  const bool wants_example = !assignment.mapped().held_out && transition_.now >= state_.next_example;
  if (wants_example) state_.next_example = transition_.now + seconds_between_examples;
  GradedUnit& graded = state_.graded[unit] = {.assignment = assignment.mapped(),
                                              .tally = RolloutTally::from_scores(done.scores),
                                              .kept = blob("kept"),
                                              .sample = blob("sample"),
                                              .sample_tokens = std::llround(done.scores.at("sample_tokens")),
                                              .since = transition_.now,
                                              .example = wants_example ? done.text : ""};
  if (graded.sample.empty()) {
    settle(unit, true);
  } else if (rules_.delivers_early && !graded.assignment.newcomer && !graded.assignment.held_out) {
    // A measured accuracy cannot be taken back, so the answers of a test always wait for their verification.
    deliver(unit, graded);
  }
  return true;
}

void RolloutTracker::deliver(int64_t unit, GradedUnit& graded) {
  graded.is_delivered = true;
  if (!graded.assignment.held_out) {
    const double length = graded.tally.mean_length().value_or(1);
    state_.answer_tokens = state_.answer_tokens > 0 ? std::lerp(state_.answer_tokens, length, 0.1) : length;
  }
  consumer_.on_rollouts(unit, graded);
}

void RolloutTracker::show(std::string example) {
  state_.examples.insert(state_.examples.begin(), std::move(example));
  if (state_.examples.size() > shown_examples) state_.examples.pop_back();
  transition_.decision.sample = joined(state_.examples, "\n\n");
}

void RolloutTracker::settle(int64_t unit, bool is_accepted) {
  const auto node = state_.graded.extract(unit);
  if (!node) return;
  GradedUnit& graded = node.mapped();
  if (!graded.sample.empty()) transition_.decision.retired.push_back(graded.sample);
  if (is_accepted && !graded.example.empty()) show(graded.example);
  if (graded.is_delivered) return;
  if (is_accepted) return deliver(unit, graded);
  if (!graded.kept.empty()) transition_.decision.retired.push_back(graded.kept);
  consumer_.on_lost(graded.assignment);
}

std::optional<VerifyJob> RolloutTracker::verification_of(const std::vector<int64_t>& units) const {
  const RolloutAssignment& first = state_.graded.at(units.front()).assignment;
  const std::optional<ModelRef> model = consumer_.model_in_round(first.round);
  if (!model) return std::nullopt;
  VerifyJob job{
      .model = *model, .temperature = first.held_out ? 0 : rules_.options.temperature, .seed = transition_.config.seed};
  for (const int64_t unit : units) {
    job.rollouts.blobs.push_back(state_.graded.at(unit).sample);
    job.rollouts.tokens += state_.graded.at(unit).sample_tokens;
  }
  return job;
}

// Returns the oldest sample that the device may verify, and as many others of the same model as fit into a unit.
std::vector<int64_t> RolloutTracker::samples_for(const WorkWanted& wanted, std::optional<int64_t> only_round) const {
  const double room = std::min(wanted.speed * rules_.options.unit_seconds, static_cast<double>(max_rollout_tokens));
  const uint32_t volunteer = short_id(wanted.device);
  const RolloutAssignment* first = nullptr;
  std::vector<int64_t> units;
  double tokens = 0;
  for (const auto& [unit, graded] : state_.graded) {
    const RolloutAssignment& assignment = graded.assignment;
    const bool is_too_large = static_cast<double>(graded.sample_tokens) > wanted.speed * max_unit_seconds;
    if (graded.verifier != 0 || assignment.volunteer == volunteer || is_too_large) continue;
    if (only_round && assignment.round != *only_round) continue;
    if (first == nullptr) first = &assignment;
    if (assignment.round != first->round || assignment.held_out != first->held_out) continue;
    tokens += static_cast<double>(graded.sample_tokens);
    if (!units.empty() && (tokens > room || units.size() == max_verified_blobs)) break;
    units.push_back(unit);
  }
  return units;
}

// Each unit pays for loading the model, so samples gather for a while unless the method is waiting for them.
double RolloutTracker::urgency_of(int64_t unit, int64_t round) const {
  const GradedUnit& graded = state_.graded.at(unit);
  const double patience = rules_.options.unit_seconds / (rules_.delivers_early && !graded.is_delivered ? 20 : 2);
  // Its weights will soon be gone.
  if (rules_.delivers_early && graded.assignment.round < round - 2) return overdue_urgency;
  return (transition_.now - graded.since) / patience;
}

bool RolloutTracker::offer_verification(const WorkWanted& wanted, int64_t round, bool is_otherwise_idle,
                                        std::optional<int64_t> held_round) {
  const uint32_t volunteer = short_id(wanted.device);
  const auto is_other = [&](const std::string& device) { return short_id(device) != volunteer; };
  if (std::ranges::none_of(wanted.other_devices, is_other)) {
    for (const auto& [unit, graded] : std::map(state_.graded)) {
      if (graded.verifier == 0 && graded.assignment.volunteer == volunteer) call_referee(unit, "");
    }
  }
  std::vector<int64_t> units = samples_for(wanted, std::nullopt);
  if (units.empty()) return false;
  if (held_round && !is_otherwise_idle && urgency_of(units.front(), round) < overdue_urgency)
    units = samples_for(wanted, held_round);
  const std::optional<VerifyJob> job = units.empty() ? std::nullopt : verification_of(units);
  if (!job) return false;

  const double urgency = urgency_of(units.front(), round);
  const bool is_full = units.size() == max_verified_blobs ||
                       2 * static_cast<double>(job->rollouts.tokens) >= wanted.speed * rules_.options.unit_seconds;
  if (urgency < 1 && !is_full && !is_otherwise_idle) return false;
  // A newcomer's word counts only while the trusted volunteers are too few to keep up.
  if (wanted.newcomer && wanted.newcomers_share < 1 && urgency < overdue_urgency) return false;
  for (const int64_t unit : units) state_.graded.at(unit).verifier = wanted.unit;
  state_.verifying[wanted.unit] = units;
  transition_.decision.offer = {*job, round + 1, job->rollouts.tokens};
  return true;
}

void RolloutTracker::take_verification(const ResultArrived& result, const std::vector<int64_t>& units) {
  for (size_t i = 0; i < units.size(); ++i) {
    if (!state_.graded.contains(units[i])) continue;
    const Comparison finding = judge_deviation(VerifyJob::deviation_in(result.scores, i));
    if (finding.finding == Comparison::Finding::same) {
      transition_.decision.verified.push_back({units[i], result.unit, finding.detail});
      settle(units[i], true);
    } else {
      call_referee(units[i], formatted("Unit {} objects to it: {}.", result.unit, finding.detail));
    }
  }
}

void RolloutTracker::call_referee(int64_t unit, const std::string& doubt) {
  const std::optional<VerifyJob> job = verification_of({unit});
  if (!job) return settle(unit, false);
  state_.graded.at(unit).verifier = with_referee;
  transition_.decision.referrals.push_back({unit, *job, job->rollouts.tokens, doubt});
}

void RolloutTracker::take_judgement(const ResultJudged& judged) {
  // Text that nobody has verified must not appear on the public page.
  if (!judged.is_confirmed && state_.graded.contains(judged.unit)) state_.graded.at(judged.unit).example.clear();
  settle(judged.unit, judged.is_accepted);
}

void RolloutTracker::pass_time() {
  // By then, every device that was at work has asked for more and could have taken the sample.
  const double patience = 30 + (4 * rules_.options.unit_seconds);
  std::vector<int64_t> neglected;
  for (const auto& [unit, graded] : state_.graded) {
    if (graded.verifier == 0 &&
        (transition_.now > graded.since + patience || !consumer_.model_in_round(graded.assignment.round)))
      neglected.push_back(unit);
  }
  for (const int64_t unit : neglected) call_referee(unit, "");
}

void RolloutTracker::abandon_if(const std::function<bool(const RolloutAssignment&)>& is_unwanted, bool withdraws) {
  std::vector<int64_t> units;
  for (const auto& [unit, assignment] : state_.generating) {
    if (is_unwanted(assignment)) units.push_back(unit);
  }
  if (withdraws)
    transition_.decision.withdrawn.insert(transition_.decision.withdrawn.end(), units.begin(), units.end());
  for (const auto& [unit, assignment] : state_.grading) {
    if (is_unwanted(assignment)) units.push_back(unit);
  }
  for (const int64_t unit : units) take_loss(unit);
}

bool RolloutTracker::abandon_an_overdue_unit() {
  const auto overdue = std::ranges::find_if(state_.generating, [&](const auto& entry) {
    return transition_.now > static_cast<double>(entry.second.deadline);
  });
  if (overdue == state_.generating.end()) return false;
  take_loss(transition_.decision.withdrawn.emplace_back(overdue->first));
  return true;
}

void RolloutTracker::abandon_all() {
  abandon_if([](const RolloutAssignment& /*any*/) { return true; }, false);
  while (!state_.graded.empty()) settle(state_.graded.begin()->first, false);
  state_.verifying.clear();
}

}  // namespace lullwork
