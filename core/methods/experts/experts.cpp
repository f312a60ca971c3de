// Which expert a device gets, and for how many steps.
#include "core/methods/experts/experts.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/methods/experts/reducer.h"
#include "core/methods/common/schedule.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// Fewer would be all ramp, and not worth a delta.
constexpr int64_t fewest_steps = 5;

int64_t steps_for(const MethodConfig& plan, int64_t experts, int64_t tokens) {
  return ((tokens - 1) / (experts * plan.recipe.rows_per_step * plan.model.context)) + 1;
}

std::optional<double> if_known(double loss) {
  return loss >= 0 && loss < ruined_loss ? std::optional(loss) : std::nullopt;
}

ExpertsState state_in(const MethodConfig& plan, const std::string& text, ExpertsCodec& codec) {
  if (!text.empty()) return codec.decode(text);
  const int64_t count = std::ssize(plan.clustering.clusters);
  return {std::vector<Expert>(count, {.head = {plan.first_weights}}), steps_for(plan, count, plan.tokens)};
}

class Experts : public Method {
 public:
  explicit Experts(MethodConfig plan) : plan_(std::move(plan)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    // It comes several times a second, and the state can be large.
    if (std::holds_alternative<TimePassed>(event)) return {.state = state};
    ExpertsReducer turn(plan_, state_in(plan_, state, codec_), now);
    std::visit([&](const auto& any) { turn.on(any); }, event);
    return turn.finish(codec_);
  }

  std::vector<std::string> upcoming_shards(const std::string& state, const Job& job) const override {
    const auto& unit = std::get<TrainJob>(job);
    const ExpertsState now = codec_.decode(state);
    for (size_t at = 0; at < now.experts.size(); ++at) {
      const Rows& all = plan_.clustering.clusters[at].training;
      const int64_t next_step = now.experts[at].head.steps_done + unit.steps();
      if (next_step >= now.target_steps || std::ranges::count(all, unit.rows.front().shard, &RowRange::shard) == 0)
        continue;
      Rows next;
      append_rows(next, all, next_step * plan_.recipe.rows_per_step, row_count(unit.rows));
      return shards_of(next);
    }
    return {};
  }

  void describe(const std::string& state, ProjectStatus& status) const override {
    const ExpertsState now = state_in(plan_, state, codec_);
    const int64_t step_tokens = plan_.recipe.rows_per_step * plan_.model.context;
    for (const Expert& expert : now.experts) {
      status.experts.push_back({plan_.clustering.clusters[status.experts.size()].words,
                                expert.head.steps_done * step_tokens, now.target_steps * step_tokens,
                                expert.open.stage != OpenUnit::Stage::none, if_known(expert.first_loss),
                                if_known(expert.head.loss)});
    }
  }

  bool deltas_agree() const override { return false; }

 private:
  MethodConfig plan_;
  mutable ExpertsCodec codec_;
};

}  // namespace

void ExpertsReducer::on(const Started& /*started*/) {
  decision_.heads.push_back({seed_line, plan_.first_weights, plan_.base});
  for (const Expert& expert : state_.experts) announce_head(expert, std::nullopt);
  queue_measurements();
  report_progress(false);
}

void ExpertsReducer::on(const WorkWanted& wanted) {
  const auto most_steps = static_cast<int64_t>(wanted.speed * max_unit_seconds / static_cast<double>(step_tokens()));
  const int64_t least_steps = std::min(fewest_steps, plan_.recipe.steps);
  decision_.reason = why_wait(wanted);
  if (!decision_.reason.empty()) return;
  if (most_steps < least_steps) {
    decision_.too_slow = true;
    decision_.reason = too_slow_reason(wanted.speed, least_steps * step_tokens());
    return;
  }
  Expert* expert = free_expert(wanted);
  if (expert == nullptr) expert = overdue_expert(wanted);
  if (expert != nullptr) return offer(*expert, wanted, most_steps);
  decision_.reason = "Every expert that is not finished is being trained by somebody else.";
}

void ExpertsReducer::on(const Extended& extension) {
  state_.target_steps += steps_for(plan_, count(), extension.tokens);
  report_progress(false);
}

Decision ExpertsReducer::finish(ExpertsCodec& codec) {
  decision_.state = codec.encode(state_);
  return std::move(decision_);
}

int64_t ExpertsReducer::steps_done() const {
  int64_t steps = 0;
  for (const Expert& expert : state_.experts) steps += expert.head.steps_done;
  return steps;
}

void ExpertsReducer::report_progress(bool finished) {
  Progress progress{state_.round, rounds(), steps_done() * step_tokens(), count() * state_.target_steps * step_tokens(),
                    finished};
  for (const SavedRound& saved : state_.saved) {
    if (saved.round < state_.round) progress.kept_rounds.push_back(saved.round);
  }
  for (const SavedRound& undone : state_.undone) progress.undone_rounds.push_back(undone.round);
  decision_.progress = std::move(progress);
}

std::string ExpertsReducer::why_wait(const WorkWanted& wanted) const {
  if (all_done()) return "All experts are trained, and the final model is being measured.";
  int64_t with_newcomers = 0;
  for (const Expert& expert : state_.experts) {
    const OpenUnit& open = expert.open;
    // Another expert would cost it a whole snapshot.
    if (open.stage == Stage::folding && expert.holder == wanted.holder &&
        expert.head.steps_done + open.steps < state_.target_steps)
      return "This device's expert is being updated.";
    with_newcomers += open.stage == Stage::out && open.newcomer && now_ < open.deadline ? 1 : 0;
  }
  const auto share = static_cast<int64_t>(wanted.newcomers_share * static_cast<double>(count()));
  if (wanted.newcomer && wanted.newcomers_share < 1 && with_newcomers >= std::max<int64_t>(1, share))
    return "Newcomers already hold their share of the experts.";
  return "";
}

// Its own first; then one that nobody has begun, since the seed is at hand; then the one that is furthest behind.
Expert* ExpertsReducer::free_expert(const WorkWanted& wanted) {
  const auto rank = [&](const Expert& expert) {
    return std::tuple(expert.holder != wanted.holder, !expert.holder.empty(), expert.head.steps_done);
  };
  Expert* best = nullptr;
  for (Expert& expert : state_.experts) {
    if (expert.open.stage != Stage::none || expert.head.steps_done == state_.target_steps) continue;
    if (best == nullptr || rank(expert) < rank(*best)) best = &expert;
  }
  return best;
}

Expert* ExpertsReducer::overdue_expert(const WorkWanted& wanted) {
  for (Expert& expert : state_.experts) {
    const OpenUnit& open = expert.open;
    const bool is_doubted = open.stage == Stage::doubted;
    if ((open.stage != Stage::out && !is_doubted) || now_ < open.deadline) continue;
    // A doubt is for somebody else to settle, if anybody is there.
    if (is_doubted && expert.holder == wanted.holder && !wanted.other_speeds.empty()) continue;
    expert.redone = expert.redone || is_doubted;
    ++expert.times_overdue;
    decision_.withdrawn.push_back(open.unit);
    close_unit(expert);
    return &expert;
  }
  return nullptr;
}

void ExpertsReducer::offer(Expert& expert, const WorkWanted& wanted, int64_t most_steps) {
  const int64_t index = index_of(expert);
  const int64_t first_step = expert.head.steps_done;
  const Schedule schedule(plan_.recipe, plan_.model.context, state_.target_steps * step_tokens(), {0, first_step});
  Random seeds((static_cast<uint64_t>(plan_.seed) << 32) ^ ((first_step * count()) + index));
  TrainJob job{.model = model_with(expert.head.weights),
               .seed = static_cast<int64_t>(seeds.next() >> 32),
               .rate_scales = schedule.rate_scales(0),
               .optimiser = plan_.recipe.optimiser};
  job.rate_scales.resize(std::min(job.steps(), most_steps));
  const int64_t rows = plan_.recipe.rows_per_step;
  append_rows(job.rows, plan_.clustering.clusters[index].training, first_step * rows, job.steps() * rows);
  const int64_t tokens = job.steps() * step_tokens();

  // Only now, so that hundreds of them do not hold up the first folds.
  if (expert.holder.empty()) queue_check({baseline_word, {index}}, expert, plan_.first_weights);
  expert.holder = wanted.holder;
  expert.open = {.stage = Stage::out,
                 .unit = wanted.unit,
                 .steps = job.steps(),
                 .deadline = now_ + allowed_seconds(tokens, wanted.speed, expert.times_overdue),
                 .newcomer = wanted.newcomer};
  decision_.offer = {std::move(job), state_.round + 1, tokens};
}

std::unique_ptr<Method> make_experts(MethodConfig plan) { return std::make_unique<Experts>(std::move(plan)); }

std::vector<ExpertPoint> expert_heads(const MethodConfig& plan, const std::string& state, std::optional<int64_t> round) {
  ExpertsCodec codec;
  const ExpertsState now = state_in(plan, state, codec);
  for (const SavedRound& saved : now.saved) {
    if (saved.round == round) return saved.heads;
  }
  std::vector<ExpertPoint> heads;
  if (round.value_or(now.round) != now.round) return heads;
  for (const Expert& expert : now.experts) heads.push_back(expert.head);
  return heads;
}

}  // namespace lullwork
