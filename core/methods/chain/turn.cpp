// The chain's start, its heads, its kept rounds and its measurements.
#include "core/methods/chain/turn.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/methods/chain/harm.h"
#include "core/methods/measuring.h"
#include "core/methods/sample.h"

namespace lullwork {
namespace {

constexpr const char* evaluate_tag = "evaluate";
constexpr const char* sample_tag = "sample";

std::string line_of(int64_t part) { return part == 0 ? "main" : formatted("stage-{}", part); }

}  // namespace

Decision ChainTurn::take(const Event& event) {
  std::visit([&](const auto& any) { on(any); }, event);
  decision_.state = encode_chain(chain_, work_state());
  return std::move(decision_);
}

void ChainTurn::on(const Started& /*started*/) {
  chain_.target_tokens = schedule_for(plan_.tokens).tokens();
  for (const std::string& hash : plan_.first_parts.empty() ? std::vector{plan_.first_weights} : plan_.first_parts)
    chain_.head.blobs.emplace(part_name("weights", std::ssize(chain_.head.blobs)), hash);
  announce_head({});
  lay_out_round();
  queue_measurements();
  report_progress(false);
}

void ChainTurn::on(const WorkWanted& wanted) {
  look_at_round();
  if (all_rounds_done()) {
    decision_.reason = ending_reason;
  } else {
    hand_out(wanted);
  }
}

void ChainTurn::on(const OwnerJobDone& done) {
  if (done.tag == evaluate_tag) publish_loss(done);
  if (done.tag == sample_tag) publish_sample(done.ids);
  if (done.tag == baseline_tag) chain_.trial_loss = loss_in(done);
  if (std::optional<Candidate>& candidate = chain_.candidate; candidate) note_candidate_job(*candidate, done);
  chain_.last_job_done = now_;
}

void ChainTurn::on(const Extended& extension) {
  chain_.target_tokens = schedule_for(chain_.target_tokens + extension.tokens).tokens();
  note_extension();
  report_progress(false);
}

void ChainTurn::on(const RolledBack& rollback) {
  const auto point = std::ranges::find(chain_.kept, rollback.round, &RestorePoint::round);
  if (point == chain_.kept.end()) return;
  discard_candidate();
  std::vector<RestorePoint> undone(point + 1, chain_.kept.end());
  undone.push_back(std::exchange(chain_.head, *point));
  chain_.kept.erase(point, chain_.kept.end());
  for (const RestorePoint& later : undone) retire_unless_needed(later);
  chain_.searched = false;
  chain_.trial_loss.reset();
  chain_.trial_changes.clear();
  chain_.next_sample = 0;
  for (int64_t part = 0; part < std::ssize(chain_.head.parts()); ++part)
    decision_.rewound.push_back({line_of(part), rollback.round});
  announce_head({});
  lay_out_round();
  queue_measurements();
  report_progress(false);
}

// The first weights stay, and so do the rounds that some volunteers are still fetching.
void ChainTurn::on(const ShortOfRoom& /*shortage*/) {
  const auto oldest = std::ranges::find_if(chain_.kept, [](const RestorePoint& point) { return point.round > 0; });
  if (chain_.kept.end() - oldest <= rounds_in_use()) return;
  const RestorePoint dropped = std::move(*oldest);
  chain_.kept.erase(oldest);
  retire_unless_needed(dropped);
  report_progress(false);
}

Schedule ChainTurn::schedule_for(int64_t tokens) const {
  return {plan_.recipe, plan_.model.context, tokens, {chain_.head.round, chain_.head.steps_done}};
}

ModelRef ChainTurn::model_at(const RestorePoint& point) const {
  const std::vector<std::string> parts = point.parts();
  ModelRef model = whole_model(plan_.model, point.weights(), plan_.base);
  model.base.insert(model.base.end(), parts.begin() + 1, parts.end());
  return model;
}

int64_t ChainTurn::seed_at(int64_t first_row) const {
  return static_cast<int64_t>(Random((static_cast<uint64_t>(plan_.seed) << 32) ^ first_row).next() >> 32);
}

void ChainTurn::look_at_round() {
  if (!chain_.candidate && !all_rounds_done()) close_round_if_ready();
}

int64_t ChainTurn::expected_rounds() const {
  // The open round may be short although others follow it.
  const RoundStart next{chain_.head.round + (all_rounds_done() ? 0 : 1), chain_.head.steps_done + round_steps()};
  return Schedule(plan_.recipe, plan_.model.context, chain_.target_tokens, next).rounds();
}

void ChainTurn::report_progress(bool finished) {
  const RestorePoint& head = chain_.head;
  Progress progress{head.round, expected_rounds(), head.folded_tokens, chain_.target_tokens, finished};
  for (const RestorePoint& point : chain_.kept) progress.kept_rounds.push_back(point.round);
  decision_.progress = std::move(progress);
}

void ChainTurn::announce_head(const NamedBlobs& updates) {
  const std::vector<std::string> parts = chain_.head.parts();
  for (int64_t part = 0; part < std::ssize(parts); ++part) {
    NewHead head{.line = line_of(part), .weights = parts[part], .base = plan_.base, .listed = parts.size() == 1};
    if (const auto update = updates.find(part_name("update", part)); update != updates.end())
      head.update = update->second;
    decision_.heads.push_back(std::move(head));
  }
}

// Equal contents share one name.
void ChainTurn::retire_unless_needed(const RestorePoint& point) {
  std::set<std::string> needed;
  for (const auto& [name, hash] : chain_.head.blobs) needed.insert(hash);
  for (const RestorePoint& kept : chain_.kept) {
    for (const auto& [name, hash] : kept.blobs) needed.insert(hash);
  }
  for (const auto& [name, hash] : point.blobs) {
    if (!needed.contains(hash)) decision_.retired.push_back(hash);
  }
}

EvaluateJob ChainTurn::evaluation(const RestorePoint& point, int64_t rows) const {
  return evaluation_of(model_at(point), plan_.held_out, rows);
}

// These jobs run while volunteers train, and the owner's jobs run in order, so they end before the next fold.
void ChainTurn::queue_measurements() {
  const EvaluateJob job = evaluation(chain_.head, all_rounds_done() ? INT64_MAX : plan_.recipe.sample_rows);
  decision_.jobs.push_back({evaluate_tag, job});
  if (all_rounds_done() || now_ >= chain_.next_sample)
    decision_.jobs.push_back(sample_job(sample_tag, job.model, plan_.sample, plan_.seed));
}

void ChainTurn::publish_loss(const OwnerJobDone& done) {
  const RestorePoint& head = chain_.head;
  decision_.measurements.push_back({line_of(0), {head.round, head.folded_tokens, loss_in(done)}});
  if (chain_.trial_rows > 0 || all_rounds_done()) return;
  const auto rows_timed = static_cast<double>(std::min(plan_.recipe.sample_rows, row_count(plan_.held_out)));
  chain_.trial_rows = trial_rows(done.seconds / rows_timed, plan_.model.context, round_steps() * step_tokens());
  // Now, while the crowd trains, and not while it waits for the first update.
  if (tries_updates() && !chain_.candidate)
    decision_.jobs.push_back({baseline_tag, evaluation(head, chain_.trial_rows)});
}

// The last job of all is the last sample.
void ChainTurn::publish_sample(const std::vector<uint32_t>& ids) {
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
