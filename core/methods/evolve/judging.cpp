// The owner believes no record without scoring it again, and holds the winner against its rivals on held-out rows.
#include <cmath>
#include <utility>

#include "core/base/text/text.h"
#include "core/methods/evolve/genome.h"
#include "core/methods/evolve/reducer.h"
#include "core/methods/common/sample.h"

namespace lullwork {
namespace {

constexpr const char* claim_tag = "claim";
constexpr const char* merge_tag = "merge";
constexpr const char* evaluate_tag = "evaluate";
constexpr const char* sample_tag = "sample";
constexpr const char* final_tag = "final";
// Honest devices differ by less.
constexpr double false_claim_share = 0.01;

}  // namespace

std::vector<Contender> contenders_of(const Parentage& parentage) {
  std::vector<Contender> all = {{"winner", "The evolved merge"}, {"average", "The uniform average"}};
  if (!parentage.base.name.empty()) all.push_back({"base", parentage.base.name});
  for (const Parent& parent : parentage.parents) all.push_back({"parent", parent.name});
  return all;
}

void EvolveReducer::on(const OwnerJobDone& done) {
  if (done.tag == claim_tag) note_true_score(loss_in(done));
  if (done.tag == merge_tag) note_leader(done.blobs.at("weights"));
  if (done.tag == final_tag) note_final_loss(loss_in(done));
  if (done.tag == evaluate_tag) {
    state_.leader.loss = loss_in(done);
    end_judging();
  }
  if (done.tag != sample_tag) return;
  if (!done.ids.empty()) decision_.sample = sample_text(plan_.sample, done.ids);
  state_.next_sample = now_ + pause_after_sample(done.seconds);
}

void EvolveReducer::on(const RoundRestarted& /*restart*/) {
  if (!state_.judging) return;
  state_.claims.empty() && !state_.leader.is_new ? measure_leader(true) : judge_next_claim();
}

void EvolveReducer::begin_judging() {
  state_.judging = true;
  report_progress(false);
  judge_next_claim();
}

void EvolveReducer::judge_next_claim() {
  std::erase_if(state_.claims, [&](const Trial& claim) { return claim.score >= state_.leader.score; });
  if (!state_.claims.empty()) {
    decision_.jobs.push_back({claim_tag, scoring(state_.claims.front().genes)});
  } else if (state_.leader.is_new) {
    decision_.jobs.push_back({merge_tag, MergeJob{candidate(state_.leader.genes)}});
  } else {
    measure_leader(state_.generation == 0);
  }
}

void EvolveReducer::note_true_score(double score) {
  const Trial claim = state_.claims.front();
  state_.claims.erase(state_.claims.begin());
  if (claim.unit != 0 && std::abs(claim.score - score) > false_claim_share * score) {
    decision_.suspects[claim.unit] =
        formatted("It claims a loss of {:.4f}, and the owner's trainer finds {:.4f}.", claim.score, score);
  }
  if (Leader& leader = state_.leader; score < leader.score) {
    leader.is_new = leader.is_new || claim.genes != leader.genes;
    leader.genes = claim.genes;
    leader.score = score;
  }
  judge_next_claim();
}

void EvolveReducer::note_leader(const std::string& weights) {
  state_.leader.is_new = false;
  const std::string before = std::exchange(state_.leader.weights, weights);
  // Equal contents share one name.
  bool is_needed = before == weights || before == plan_.first_weights || before == plan_.parentage.base.weights;
  for (const Parent& parent : plan_.parentage.parents) is_needed = is_needed || before == parent.weights;
  if (!is_needed) decision_.retired.push_back(before);
  decision_.heads.push_back({line_name, weights});
  measure_leader(true);
}

void EvolveReducer::measure_leader(bool has_changed) {
  const ModelRef model = whole_model(plan_.model, state_.leader.weights);
  if (state_.trials.empty() || (has_changed && now_ >= state_.next_sample))
    decision_.jobs.push_back(sample_job(sample_tag, model, plan_.sample, plan_.seed));
  if (!has_changed) return end_judging();
  decision_.jobs.push_back({evaluate_tag, evaluation_of(model, plan_.held_out, plan_.recipe.sample_rows)});
}

void EvolveReducer::end_judging() {
  decision_.measurements.push_back(
      {line_name, {state_.generation, state_.generation * generation_tokens(), state_.leader.loss}});
  if (state_.trials.empty()) return queue_final_measurements();
  state_.judging = false;
  close_generation_if_ready();
}

void EvolveReducer::queue_final_measurements() {
  const auto queue = [&](ModelRef model) {
    decision_.jobs.push_back({final_tag, evaluation_of(std::move(model), plan_.held_out)});
  };
  const Parentage& parentage = plan_.parentage;
  ModelShape shape = plan_.model;
  shape.layers = parentage.layers;
  SearchRules uniform = plan_.search;
  uniform.merge = name_of(MergeMethod::task_arithmetic);
  uniform.stack = 0;
  ModelRef average = whole_model(shape, parentage.base.weights);
  average.blend = blend_of(parentage, uniform, plan_.seed, Genes(gene_count(uniform)));

  state_.final_losses.clear();
  queue(whole_model(plan_.model, state_.leader.weights));
  queue(average);
  if (!parentage.base.name.empty()) queue(whole_model(shape, parentage.base.weights));
  for (const Parent& parent : parentage.parents) queue(whole_model(shape, parent.weights));
}

void EvolveReducer::note_final_loss(double loss) {
  state_.final_losses.push_back(loss);
  if (state_.final_losses.size() < contenders_of(plan_.parentage).size()) return;
  decision_.measurements.push_back(
      {line_name, {state_.generation, state_.generation * generation_tokens(), state_.final_losses.front()}, true});
  state_.judging = false;
  if (state_.trials.empty()) return report_progress(true);
  // The owner has extended the search meanwhile.
  state_.final_losses.clear();
  close_generation_if_ready();
}

}  // namespace lullwork
