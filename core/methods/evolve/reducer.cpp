#include "core/methods/evolve/reducer.h"

#include <algorithm>

#include "core/base/text/text.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// A candidate whose loss is not finite never gets a result. After this many tries it ranks last.
constexpr int64_t max_tries = 8;
// The owner's trainer scores at most this many of a generation's candidates again.
constexpr size_t max_claims = 3;

}  // namespace

Decision EvolveReducer::reduce(const Event& event) {
  std::visit([&](const auto& typed) { on(typed); }, event);
  transition_.decision.state = encode_evolve_state(state_);
  return std::move(transition_.decision);
}

void EvolveReducer::on(const Started& /*started*/) {
  const MethodConfig& config = problem_.config;
  state_.generations = problem_.generations_for(config.tokens);
  state_.search = fresh_cma(gene_count(problem_.options));
  // The first weights are the candidate whose genes are all zero.
  state_.leader = {.genes = state_.search.mean, .score = diverged_loss, .weights = config.first_weights};
  transition_.decision.heads.push_back({main_line, config.first_weights});
  // Each of these models is the base of a line, so that volunteers keep it until the end.
  const auto publish_frozen = [&](std::string line, const Parent& parent) {
    transition_.decision.heads.push_back({std::move(line), parent.weights, {parent.weights}});
  };
  publish_frozen("base", config.parentage.base);
  for (size_t i = 0; i < config.parentage.parents.size(); ++i)
    publish_frozen(formatted("parent-{}", i + 1), config.parentage.parents[i]);
  open_generation();
  state_.claims = {{.genes = state_.leader.genes}};
  verifier_.begin();
}

void EvolveReducer::on(const WorkWanted& wanted) {
  std::vector<Candidate>& candidates = state_.candidates;
  Decision& decision = transition_.decision;
  const int64_t tokens = problem_.unit_tokens();
  if (candidates.empty()) {
    decision.reason = "The search is over, and its winner is being measured.";
    return;
  }
  if (static_cast<double>(tokens) > wanted.speed * max_unit_seconds)
    return transition_.refuse_as_too_slow(wanted.speed, tokens);
  auto chosen = std::ranges::find_if(candidates, [](const Candidate& each) { return !each.scored && each.unit == 0; });
  if (chosen == candidates.end()) {
    chosen = std::ranges::find_if(
        candidates, [&](const Candidate& each) { return !each.scored && transition_.now >= each.deadline; });
    if (chosen == candidates.end()) {
      decision.reason = "This round's candidates are all handed out. The next begins when they are in.";
      return;
    }
    decision.withdrawn.push_back(chosen->unit);
    ++chosen->times_overdue;
  }
  chosen->unit = wanted.unit;
  chosen->deadline = transition_.now + allowed_seconds(tokens, wanted.speed, chosen->times_overdue);
  decision.offer = {problem_.scoring_job(chosen->genes), state_.generation + 1, tokens};
}

// Only ranks count, so a false score can do no more than take the first place or the last.
void EvolveReducer::on(const ResultArrived& result) {
  Candidate* const candidate = candidate_of(result.unit);
  if (candidate == nullptr) return;
  candidate->scored = true;
  candidate->score = result.doubted ? diverged_loss : std::clamp(result.scores.at("loss"), 0.0, diverged_loss);
  close_generation_if_ready();
}

void EvolveReducer::on(const UnitLost& lost) {
  Candidate* const candidate = candidate_of(lost.unit);
  if (candidate == nullptr) return;
  candidate->unit = 0;
  candidate->score = diverged_loss;
  candidate->scored = ++candidate->times_lost >= max_tries;
  close_generation_if_ready();
}

// The open generation may be complete, and have waited only for the verification to end.
void EvolveReducer::on(const OwnerJobDone& done) {
  verifier_.record_job(done);
  close_generation_if_ready();
}

void EvolveReducer::on(const RoundRestarted& /*restart*/) {
  verifier_.resume();
  close_generation_if_ready();
}

void EvolveReducer::on(const Extended& extension) {
  state_.generations += problem_.generations_for(extension.tokens);
  if (!state_.verifying) state_.final_losses.clear();
  if (state_.candidates.empty()) open_generation();
  transition_.decision.progress = problem_.progress(state_, false);
}

Candidate* EvolveReducer::candidate_of(int64_t unit) {
  const auto found = std::ranges::find(state_.candidates, unit, &Candidate::unit);
  return found == state_.candidates.end() ? nullptr : &*found;
}

void EvolveReducer::open_generation() {
  state_.candidates.clear();
  if (state_.generation == state_.generations) return;
  const uint64_t seed = transition_.random_for(state_.generation);
  for (Genes& genes : draw_candidates(state_.search, problem_.options.population, seed))
    state_.candidates.push_back({std::move(genes)});
}

void EvolveReducer::close_generation_if_ready() {
  std::vector<Candidate>& candidates = state_.candidates;
  if (state_.verifying || candidates.empty() || !std::ranges::all_of(candidates, &Candidate::scored)) return;
  std::ranges::stable_sort(candidates, {}, &Candidate::score);
  std::vector<Genes> ranked;
  for (const Candidate& candidate : candidates) {
    ranked.push_back(candidate.genes);
    if (state_.claims.size() < max_claims) state_.claims.push_back(candidate);
  }
  if (problem_.options.algorithm == SearchAlgorithm::cma) learn_from(state_.search, ranked);
  ++state_.generation;
  open_generation();
  verifier_.begin();
}

}  // namespace lullwork
