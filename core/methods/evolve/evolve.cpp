// How a generation's candidates are handed out and come back.
#include "core/methods/evolve/evolve.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "core/methods/evolve/genome.h"
#include "core/methods/evolve/reducer.h"
#include "core/methods/common/schedule.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// A candidate whose loss is not finite never comes back. After so many tries it ranks last.
constexpr int64_t most_tries = 8;
// A generation's claims that the owner's trainer scores again.
constexpr size_t most_claims = 3;

class Evolve : public Method {
 public:
  explicit Evolve(MethodConfig plan) : plan_(std::move(plan)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    // It comes several times a second, and the state can be large.
    if (std::holds_alternative<TimePassed>(event)) return {.state = state};
    EvolveReducer turn(plan_, state.empty() ? EvolveState() : decode_evolve_state(state), now);
    std::visit([&](const auto& any) { turn.on(any); }, event);
    return turn.finish();
  }

  void describe(const std::string& state, ProjectStatus& status) const override {
    // The search chooses its winner by the training rows, so that the held-out rows can confirm it.
    status.best.reset();
    if (state.empty()) return;
    const std::vector<double> losses = decode_evolve_state(state).final_losses;
    std::vector<Contender> contenders = contenders_of(plan_.parentage);
    if (losses.size() != contenders.size()) return;
    for (size_t at = 0; at < losses.size(); ++at) contenders[at].loss = losses[at];
    status.contenders = std::move(contenders);
  }

 private:
  MethodConfig plan_;
};

}  // namespace

void EvolveReducer::on(const Started& /*started*/) {
  state_.generations = ((plan_.tokens - 1) / generation_tokens()) + 1;
  state_.search = fresh_cma(gene_count(plan_.search));
  state_.leader = {.genes = state_.search.mean, .score = ruined_loss, .weights = plan_.first_weights};
  decision_.heads.push_back({line_name, plan_.first_weights});
  // As the bases of lines, volunteers keep them until the end.
  const auto freeze = [&](std::string line, const Parent& parent) {
    decision_.heads.push_back({std::move(line), parent.weights, {parent.weights}});
  };
  freeze("base", plan_.parentage.base);
  for (size_t at = 0; at < plan_.parentage.parents.size(); ++at)
    freeze(formatted("parent-{}", at + 1), plan_.parentage.parents[at]);
  lay_out_generation();
  state_.claims = {{.genes = state_.leader.genes}};
  begin_judging();
}

void EvolveReducer::on(const WorkWanted& wanted) {
  if (state_.trials.empty()) {
    decision_.reason = "The search is over, and its winner is being measured.";
    return;
  }
  if (static_cast<double>(unit_tokens()) > wanted.speed * max_unit_seconds) {
    decision_.too_slow = true;
    decision_.reason = too_slow_reason(wanted.speed, unit_tokens());
    return;
  }
  auto trial = std::ranges::find_if(state_.trials, [](const Trial& each) { return !each.scored && each.unit == 0; });
  if (trial == state_.trials.end()) {
    trial =
        std::ranges::find_if(state_.trials, [&](const Trial& each) { return !each.scored && now_ >= each.deadline; });
    if (trial == state_.trials.end()) {
      decision_.reason = "This round's candidates are all handed out. The next begins when they are in.";
      return;
    }
    decision_.withdrawn.push_back(trial->unit);
    ++trial->times_overdue;
  }
  trial->unit = wanted.unit;
  trial->deadline = now_ + allowed_seconds(unit_tokens(), wanted.speed, trial->times_overdue);
  decision_.offer = {scoring(trial->genes), state_.generation + 1, unit_tokens()};
}

// Only ranks count, so a false score can do no more than take the first place or the last.
void EvolveReducer::on(const ResultArrived& result) {
  Trial* const trial = trial_of(result.unit);
  if (trial == nullptr) return;
  trial->scored = true;
  trial->score = result.doubted ? ruined_loss : std::clamp(result.scores.at("loss"), 0.0, ruined_loss);
  close_generation_if_ready();
}

void EvolveReducer::on(const UnitLost& lost) {
  Trial* const trial = trial_of(lost.unit);
  if (trial == nullptr) return;
  trial->unit = 0;
  trial->score = ruined_loss;
  trial->scored = ++trial->times_lost >= most_tries;
  close_generation_if_ready();
}

void EvolveReducer::on(const Extended& extension) {
  state_.generations += ((extension.tokens - 1) / generation_tokens()) + 1;
  if (!state_.judging) state_.final_losses.clear();
  if (state_.trials.empty()) lay_out_generation();
  report_progress(false);
}

Decision EvolveReducer::finish() {
  decision_.state = encode_state(state_);
  return std::move(decision_);
}

ModelRef EvolveReducer::candidate(const Genes& genes) const {
  ModelRef model = whole_model(plan_.model, plan_.parentage.base.weights);
  model.blend = blend_of(plan_.parentage, plan_.search, plan_.seed, genes);
  return model;
}

// Always on the same rows, so that scores can be compared across generations.
EvaluateJob EvolveReducer::scoring(const Genes& genes) const {
  EvaluateJob job{candidate(genes)};
  append_rows(job.rows, plan_.training, 0, plan_.search.rows);
  return job;
}

Trial* EvolveReducer::trial_of(int64_t unit) {
  const auto found = std::ranges::find(state_.trials, unit, &Trial::unit);
  return found == state_.trials.end() ? nullptr : &*found;
}

void EvolveReducer::report_progress(bool finished) {
  decision_.progress = {state_.generation, state_.generations, state_.generation * generation_tokens(),
                        state_.generations * generation_tokens(), finished};
}

void EvolveReducer::lay_out_generation() {
  state_.trials.clear();
  if (state_.generation == state_.generations) return;
  const uint64_t seed = Random((static_cast<uint64_t>(plan_.seed) << 32) ^ state_.generation).next();
  for (Genes& genes : draw_candidates(state_.search, plan_.search.population, seed))
    state_.trials.push_back({std::move(genes)});
}

void EvolveReducer::close_generation_if_ready() {
  if (state_.judging || state_.trials.empty() || !std::ranges::all_of(state_.trials, &Trial::scored)) return;
  std::ranges::stable_sort(state_.trials, {}, &Trial::score);
  std::vector<Genes> ranked;
  for (const Trial& trial : state_.trials) {
    ranked.push_back(trial.genes);
    if (state_.claims.size() < most_claims) state_.claims.push_back(trial);
  }
  // A random search keeps drawing as CMA-ES does at first.
  if (plan_.search.search == "cma") learn_from(state_.search, ranked);
  ++state_.generation;
  lay_out_generation();
  begin_judging();
}

std::unique_ptr<Method> make_evolve(MethodConfig plan) { return std::make_unique<Evolve>(std::move(plan)); }

}  // namespace lullwork
