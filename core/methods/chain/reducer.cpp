// The chain's start, its heads, its kept rounds and its measurements.
#include "core/methods/chain/reducer.h"

#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "core/methods/chain/harm.h"
#include "core/methods/common/measuring.h"
#include "core/methods/common/sample.h"

namespace lullwork {
namespace {

constexpr const char* evaluate_tag = "evaluate";
constexpr const char* sample_tag = "sample";
// The round and its tokens follow this word.
constexpr const char* full_word = "full";
// The next aggregation may have to wait for a measurement. So after one that took longer than this, rounds go
// unmeasured until the owner's trainer has rested for some multiple of that time.
constexpr double slow_measurement_seconds = 20;
constexpr double rest_after_slow_measurement = 3;

std::string line_of(int64_t part) { return part == 0 ? "main" : formatted("stage-{}", part); }

}  // namespace

Decision ChainReducer::take(const Event& event) {
  std::visit([&](const auto& any) { on(any); }, event);
  decision_.state = encode_chain(chain_, work_state());
  return std::move(decision_);
}

void ChainReducer::on(const Started& /*started*/) {
  chain_.target_tokens = schedule_for(plan_.tokens).tokens();
  for (const std::string& hash : plan_.first_parts.empty() ? std::vector{plan_.first_weights} : plan_.first_parts)
    chain_.head.blobs.emplace(part_name("weights", std::ssize(chain_.head.blobs)), hash);
  announce_head({});
  lay_out_round();
  queue_measurements();
  report_progress(false);
}

void ChainReducer::on(const WorkWanted& wanted) {
  look_at_round();
  if (all_rounds_done()) {
    decision_.reason = ending_reason;
  } else {
    hand_out(wanted);
  }
}

void ChainReducer::on(const OwnerJobDone& done) {
  if (done.tag == evaluate_tag) publish_loss(done);
  if (done.tag == sample_tag) publish_sample(done.ids);
  if (const Tag tag = Tag::from(done.tag); tag.word == full_word)
    decision_.measurements.push_back({line_of(0), {tag.numbers.at(0), tag.numbers.at(1), loss_in(done)}, true});
  if (done.tag == baseline_tag) chain_.trial_loss = loss_in(done);
  if (std::optional<Candidate>& candidate = chain_.candidate; candidate) note_candidate_job(*candidate, done);
  chain_.last_job_done = now_;
}

void ChainReducer::on(const Extended& extension) {
  chain_.target_tokens = schedule_for(chain_.target_tokens + extension.tokens).tokens();
  note_extension();
  report_progress(false);
}

void ChainReducer::on(const RolledBack& rollback) {
  std::vector<RestorePoint> all = chain_.kept;
  all.push_back(chain_.head);
  all.insert(all.end(), chain_.undone.begin(), chain_.undone.end());
  const auto point = std::ranges::find(all, rollback.round, &RestorePoint::round);
  if (point == all.end()) return;
  chain_.kept.assign(all.begin(), point);
  chain_.head = *point;
  chain_.undone.assign(point + 1, all.end());
  chain_.trial_changes.clear();
  for (int64_t part = 0; part < std::ssize(chain_.head.parts()); ++part)
    decision_.rewound.push_back({line_of(part), rollback.round});
  announce_head({});
  on(RoundRestarted{});
}

void ChainReducer::on(const RoundRestarted& /*restart*/) {
  discard_candidate();
  chain_.searched = false;
  chain_.trial_loss.reset();
  chain_.next_sample = 0;
  chain_.next_measurement = 0;
  lay_out_round();
  queue_measurements();
  report_progress(false);
}

void ChainReducer::on(const BlobLost& lost) {
  const auto needs_it = [&](const RestorePoint& point) {
    return std::ranges::any_of(point.blobs, [&](const auto& blob) { return blob.second == lost.hash; });
  };
  drop_points_if(chain_.kept, needs_it);
  drop_points_if(chain_.undone, needs_it);
  report_progress(false);
}

// The first weights and the best round stay, and so do the rounds that some volunteers are still fetching. What a
// rollback has set aside goes last.
void ChainReducer::on(const ShortOfRoom& /*shortage*/) {
  const int64_t best = chain_.best().round;
  const auto oldest = std::ranges::find_if(
      chain_.kept, [&](const RestorePoint& point) { return point.round > 0 && point.round != best; });
  if (chain_.kept.end() - oldest > rounds_in_use()) {
    drop_points_if(chain_.kept, [round = oldest->round](const RestorePoint& point) { return point.round == round; });
  } else if (!chain_.undone.empty()) {
    drop_points_if(chain_.undone, [](const RestorePoint& /*point*/) { return true; });
  } else {
    return;
  }
  report_progress(false);
}

Schedule ChainReducer::schedule_for(int64_t tokens) const {
  return {plan_.recipe, plan_.model.context, tokens, {chain_.head.round, chain_.head.steps_done}};
}

ModelRef ChainReducer::model_at(const RestorePoint& point) const {
  const std::vector<std::string> parts = point.parts();
  ModelRef model = whole_model(plan_.model, point.weights(), plan_.base);
  model.base.insert(model.base.end(), parts.begin() + 1, parts.end());
  return model;
}

int64_t ChainReducer::seed_at(int64_t first_row) const {
  return static_cast<int64_t>(Random((static_cast<uint64_t>(plan_.seed) << 32) ^ first_row).next() >> 32);
}

void ChainReducer::look_at_round() {
  if (!chain_.candidate && !all_rounds_done()) close_round_if_ready();
}

int64_t ChainReducer::expected_rounds() const {
  // The open round may be short although others follow it.
  const RoundStart next{chain_.head.round + (all_rounds_done() ? 0 : 1), chain_.head.steps_done + round_steps()};
  return Schedule(plan_.recipe, plan_.model.context, chain_.target_tokens, next).rounds();
}

void ChainReducer::report_progress(bool finished) {
  const RestorePoint& head = chain_.head;
  Progress progress{head.round, expected_rounds(), head.folded_tokens, chain_.target_tokens, finished};
  for (const RestorePoint& point : chain_.kept) progress.kept_rounds.push_back(point.round);
  for (const RestorePoint& point : chain_.undone) progress.undone_rounds.push_back(point.round);
  decision_.progress = std::move(progress);
}

void ChainReducer::announce_head(const NamedBlobs& updates) {
  const std::vector<std::string> parts = chain_.head.parts();
  for (int64_t part = 0; part < std::ssize(parts); ++part) {
    NewHead head{.line = line_of(part), .weights = parts[part], .base = plan_.base, .listed = parts.size() == 1};
    if (const auto update = updates.find(part_name("update", part)); update != updates.end())
      head.update = update->second;
    decision_.heads.push_back(std::move(head));
  }
}

// Equal contents share one name.
void ChainReducer::retire_unless_needed(const RestorePoint& point) {
  const StateBlobs needed = chain_.blobs();
  for (const auto& [name, hash] : point.blobs) {
    if (!needed.contains(hash)) decision_.retired.push_back(hash);
  }
}

void ChainReducer::drop_points_if(std::vector<RestorePoint>& points,
                               const std::function<bool(const RestorePoint&)>& unwanted) {
  std::vector<RestorePoint> dropped;
  std::ranges::copy_if(points, std::back_inserter(dropped), unwanted);
  std::erase_if(points, unwanted);
  for (const RestorePoint& point : dropped) retire_unless_needed(point);
}

EvaluateJob ChainReducer::evaluation(const RestorePoint& point, int64_t rows) const {
  return evaluation_of(model_at(point), plan_.held_out, rows);
}

// These jobs run while volunteers train, and the owner's jobs run in order, so they end before the next fold.
void ChainReducer::queue_measurements() {
  if (!all_rounds_done() && now_ < chain_.next_measurement) return;
  const EvaluateJob job = evaluation(chain_.head, plan_.recipe.sample_rows);
  decision_.jobs.push_back({evaluate_tag, job});
  if (!all_rounds_done() && now_ >= chain_.next_sample)
    decision_.jobs.push_back(sample_job(sample_tag, job.model, plan_.sample, plan_.seed));
}

// The best round is the one that the owner gets, so the full measurement and the last sample are of that round.
void ChainReducer::queue_last_jobs() {
  const RestorePoint& best = chain_.best();
  if (best.loss && plan_.recipe.sample_rows >= row_count(plan_.held_out)) {
    decision_.measurements.push_back({line_of(0), {best.round, best.folded_tokens, *best.loss}, true});
  } else {
    decision_.jobs.push_back({Tag{full_word, {best.round, best.folded_tokens}}.text(), evaluation(best, INT64_MAX)});
  }
  decision_.jobs.push_back(sample_job(sample_tag, model_at(best), plan_.sample, plan_.seed));
}

void ChainReducer::publish_loss(const OwnerJobDone& done) {
  RestorePoint& head = chain_.head;
  head.loss = loss_in(done);
  decision_.measurements.push_back({line_of(0), {head.round, head.folded_tokens, loss_in(done)}});
  if (done.seconds > slow_measurement_seconds)
    chain_.next_measurement = now_ + (rest_after_slow_measurement * done.seconds);
  if (all_rounds_done()) return queue_last_jobs();
  if (chain_.trial_rows > 0) return;
  const auto rows_timed = static_cast<double>(std::min(plan_.recipe.sample_rows, row_count(plan_.held_out)));
  chain_.trial_rows = trial_rows(done.seconds / rows_timed, plan_.model.context, round_steps() * step_tokens());
  // Now, while the crowd trains, and not while it waits for the first update.
  if (tries_updates() && !chain_.candidate)
    decision_.jobs.push_back({baseline_tag, evaluation(head, chain_.trial_rows)});
}

// The last job of all is the last sample.
void ChainReducer::publish_sample(const std::vector<uint32_t>& ids) {
  if (!ids.empty()) decision_.sample = sample_text(plan_.sample, ids);
  chain_.next_sample = now_ + pause_after_sample(now_ - chain_.last_job_done);
  if (all_rounds_done()) report_progress(true);
}

std::vector<std::string> chain_weights_at(const std::string& state, int64_t round) {
  ChainState chain = decode_chain(state).chain;
  chain.kept.push_back(chain.head);
  const auto point = std::ranges::find(chain.kept, round, &RestorePoint::round);
  return point == chain.kept.end() ? std::vector<std::string>() : point->parts();
}

}  // namespace lullwork
