#include "core/methods/evolve/leader_verifier.h"

#include <cmath>
#include <utility>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr const char* claim_tag = "claim";
constexpr const char* merge_tag = "merge";
constexpr const char* final_tag = "final";
// The scores of honest devices differ by less than this share.
constexpr double false_claim_share = 0.01;

}  // namespace

std::vector<Contender> contenders_of(const Parentage& parentage) {
  std::vector<Contender> all = {{ContenderRole::winner, "The evolved merge"},
                                {ContenderRole::average, "The uniform average"}};
  if (!parentage.base.name.empty()) all.push_back({ContenderRole::base, parentage.base.name});
  for (const Parent& parent : parentage.parents) all.push_back({ContenderRole::parent, parent.name});
  return all;
}

void LeaderVerifier::begin() {
  state_.verifying = true;
  transition_.decision.progress = problem_.progress(state_, false);
  verify_next_claim();
}

void LeaderVerifier::resume() {
  if (!state_.verifying) return;
  if (state_.claims.empty() && !state_.leader.is_new) {
    measure_leader(true);
  } else {
    verify_next_claim();
  }
}

void LeaderVerifier::record_job(const OwnerJobDone& done) {
  if (done.tag == claim_tag) {
    record_true_score(loss_in(done));
  } else if (done.tag == merge_tag) {
    publish_leader(done.blobs.at("weights"));
  } else if (done.tag == final_tag) {
    record_final_loss(loss_in(done));
  } else if (done.tag == tags::evaluate) {
    state_.leader.loss = loss_in(done);
    finish();
  } else if (done.tag == tags::sample) {
    state_.next_sample = transition_.record_sample(done, done.seconds);
  }
}

void LeaderVerifier::verify_next_claim() {
  std::erase_if(state_.claims, [&](const Candidate& claim) { return claim.score >= state_.leader.score; });
  if (!state_.claims.empty()) {
    transition_.queue({claim_tag}, problem_.scoring_job(state_.claims.front().genes));
  } else if (state_.leader.is_new) {
    transition_.queue({merge_tag}, MergeJob{problem_.model_of(state_.leader.genes)});
  } else {
    measure_leader(state_.generation == 0);
  }
}

void LeaderVerifier::record_true_score(double score) {
  const Candidate claim = state_.claims.front();
  state_.claims.erase(state_.claims.begin());
  if (claim.unit != 0 && std::abs(claim.score - score) > false_claim_share * score) {
    transition_.decision.suspects[claim.unit] =
        formatted("It claims a loss of {:.4f}, and the owner's trainer finds {:.4f}.", claim.score, score);
  }
  if (Leader& leader = state_.leader; score < leader.score) {
    leader.is_new = leader.is_new || claim.genes != leader.genes;
    leader.genes = claim.genes;
    leader.score = score;
  }
  verify_next_claim();
}

void LeaderVerifier::publish_leader(const Hash& weights) {
  state_.leader.is_new = false;
  const Hash before = std::exchange(state_.leader.weights, weights);
  // Blobs with equal contents share one hash, so the previous leader's weights may also be another model's.
  bool is_needed = before == weights || before == config_.first_weights || before == config_.parentage.base.weights;
  for (const Parent& parent : config_.parentage.parents) is_needed = is_needed || before == parent.weights;
  if (!is_needed) transition_.decision.retired.push_back(before);
  transition_.decision.heads.push_back({main_line, weights});
  measure_leader(true);
}

void LeaderVerifier::measure_leader(bool has_changed) {
  const ModelRef model = whole_model(config_.model, state_.leader.weights);
  if (state_.candidates.empty() || (has_changed && transition_.now >= state_.next_sample))
    transition_.queue_sample(model);
  if (!has_changed) return finish();
  transition_.queue_curve_point({tags::evaluate}, model);
}

void LeaderVerifier::finish() {
  transition_.decision.measurements.push_back({main_line, point_with(state_.leader.loss)});
  if (state_.candidates.empty()) return queue_final_measurements();
  state_.verifying = false;
}

void LeaderVerifier::queue_final_measurements() {
  const auto queue = [&](ModelRef model) {
    transition_.queue({final_tag}, evaluation_of(std::move(model), config_.held_out));
  };
  const Parentage& parentage = config_.parentage;
  ModelShape shape = config_.model;
  shape.layers = parentage.layers;
  EvolveOptions uniform = problem_.options;
  uniform.merge = MergeMethod::task_arithmetic;
  uniform.stack = 0;
  ModelRef average = whole_model(shape, parentage.base.weights);
  average.blend = blend_of(parentage, uniform, config_.seed, Genes(gene_count(uniform)));

  state_.final_losses.clear();
  queue(whole_model(config_.model, state_.leader.weights));
  queue(average);
  if (!parentage.base.name.empty()) queue(whole_model(shape, parentage.base.weights));
  for (const Parent& parent : parentage.parents) queue(whole_model(shape, parent.weights));
}

void LeaderVerifier::record_final_loss(double loss) {
  state_.final_losses.push_back(loss);
  if (state_.final_losses.size() < contenders_of(config_.parentage).size()) return;
  transition_.decision.measurements.push_back({main_line, point_with(state_.final_losses.front()), true});
  state_.verifying = false;
  if (state_.candidates.empty()) {
    transition_.decision.progress = problem_.progress(state_, true);
  } else {
    // The owner has extended the search meanwhile.
    state_.final_losses.clear();
  }
}

LossPoint LeaderVerifier::point_with(double loss) const {
  return {state_.generation, state_.generation * problem_.generation_tokens(), loss};
}

}  // namespace lullwork
