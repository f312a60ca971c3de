#include "core/methods/generate/reducer.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace lullwork {
namespace {

constexpr int generation_state_version = 1;
constexpr int64_t max_parts = 128;
constexpr int64_t max_tokens_in_parts = 8'000'000;
// Units grow longer in a large crowd, so that the server gets no more results a second than this.
constexpr double max_results_per_second = 8;

}  // namespace

GenerationState GenerationState::decode(const std::string& text) {
  return text.empty() ? GenerationState()
                      : parse_state(text, "state of the method", generation_state_version).get<GenerationState>();
}

GenerationReducer::GenerationReducer(const MethodConfig& config, const RolloutOptions& options,
                                     const std::string& state, double now)
    : config_(config),
      options_(options),
      all_prompts_(row_count(config.training)),
      transition_{config, now},
      state_(GenerationState::decode(state)),
      tracker_(transition_, state_.rollouts, {options}, *this) {}

Decision GenerationReducer::reduce(const Event& event) {
  std::visit([&](const auto& typed) { on(typed); }, event);
  if (!state_.finished && prompts_left() == 0 && tracker_.is_idle() && state_.packing == 0) {
    state_.finished = true;
    report_progress();
  }
  transition_.decision.state = encode_state(state_, generation_state_version);
  return std::move(transition_.decision);
}

void GenerationReducer::on(const Started& /*started*/) {
  state_.token_budget = Schedule(generation_recipe, config_.model.context, config_.tokens).tokens();
  transition_.decision.heads.push_back({.line = main_line, .weights = config_.first_weights, .base = config_.base});
  report_progress();
}

void GenerationReducer::on(const WorkWanted& wanted) {
  if (tracker_.offer_verification(wanted, round(), prompts_left() == 0) || tracker_.refuses(wanted)) return;
  if (prompts_left() == 0) tracker_.abandon_an_overdue_unit();
  if (prompts_left() == 0) return tracker_.refuse(wanted, "The last prompts are being answered and verified.");
  const int64_t devices = std::ssize(wanted.other_devices) + 1;
  const double seconds = std::max(options_.unit_seconds, static_cast<double>(devices) / max_results_per_second);
  // Units shrink towards the end, so that all devices finish at about the same time.
  const int64_t fair_share = std::max(tracker_.min_prompts(), prompts_left() / (devices + 1));
  const int64_t prompts = std::min(tracker_.prompts_for(wanted, seconds), fair_share);
  tracker_.offer_rollouts(wanted, {.span = state_.queue.take(prompts, all_prompts_)}, round() + 1);
}

void GenerationReducer::on(const OwnerJobDone& done) {
  if (tracker_.take_grades(done)) return;
  state_.packs.push_back(done.blobs.at("pack"));
  const auto end = state_.parts.begin() + std::exchange(state_.packing, 0);
  transition_.decision.retired.insert(transition_.decision.retired.end(), state_.parts.begin(), end);
  state_.parts.erase(state_.parts.begin(), end);
}

void GenerationReducer::on(const Extended& extension) {
  state_.token_budget += extension.tokens;
  state_.finished = false;
  report_progress();
}

void GenerationReducer::on(const RoundRestarted& /*restart*/) {
  tracker_.abandon_all();
  state_.packing = 0;
}

// If the blob was being packed, the round restarts next, which ends the packing.
void GenerationReducer::on(const BlobLost& lost) {
  if (std::erase(state_.packs, lost.hash) + std::erase(state_.parts, lost.hash) > 0)
    transition_.decision.log.emplace_back("A damaged file held accepted answers, so the data set will lack those.");
}

void GenerationReducer::on(const DroppedJobDone& dropped) {
  for (const auto& [name, blob] : dropped.blobs) transition_.decision.retired.push_back(blob);
}

std::optional<ModelRef> GenerationReducer::model_in_round(int64_t /*round*/) const {
  return whole_model(config_.model, config_.first_weights, config_.base);
}

void GenerationReducer::on_rollouts(int64_t /*unit*/, const GradedUnit& graded) {
  state_.accepted.add(graded.tally);
  state_.parts.push_back(graded.kept);
  state_.tokens_in_parts += graded.tally.answer_tokens;
  if (state_.packing == 0 && (std::ssize(state_.parts) >= max_parts || state_.tokens_in_parts >= max_tokens_in_parts)) {
    state_.packing = std::min(max_parts, std::ssize(state_.parts));
    state_.tokens_in_parts = 0;
    transition_.queue({"pack"}, PackJob{{state_.parts.begin(), state_.parts.begin() + state_.packing}});
  }
  report_progress();
}

// The answers that are still being written or verified count against the budget too.
int64_t GenerationReducer::prompts_left() const {
  const double answers =
      (static_cast<double>(state_.token_budget - state_.accepted.answer_tokens) / tracker_.answer_tokens()) -
      static_cast<double>(tracker_.undelivered_rollouts());
  const auto affordable = static_cast<int64_t>(std::ceil(answers / static_cast<double>(options_.samples)));
  return std::clamp<int64_t>(affordable, 0, state_.queue.remaining(all_prompts_));
}

double GenerationReducer::share_done() const {
  return std::max(static_cast<double>(state_.accepted.kept_groups) / static_cast<double>(all_prompts_),
                  static_cast<double>(state_.accepted.answer_tokens) / static_cast<double>(state_.token_budget));
}

int64_t GenerationReducer::round() const {
  return state_.finished ? generation_rounds
                         : std::min(generation_rounds - 1, static_cast<int64_t>(generation_rounds * share_done()));
}

// The budget is only an upper limit, so the target follows from the answers so far.
void GenerationReducer::report_progress() {
  const int64_t tokens = state_.accepted.answer_tokens;
  const int64_t target =
      tokens == 0 ? state_.token_budget : std::llround(static_cast<double>(tokens) / std::min(1.0, share_done()));
  transition_.decision.progress = {round(), generation_rounds, tokens, target, state_.finished};
}

}  // namespace lullwork
