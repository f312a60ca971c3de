// How the routed experts are measured after each round, which rounds are kept, and how the project goes back to one.
#include <algorithm>
#include <utility>

#include "core/methods/experts/reducer.h"
#include "core/methods/common/sample.h"

namespace lullwork {
namespace {

// A round and its tokens follow these two words. A third number marks the measurement that ends the project.
constexpr const char* evaluate_word = "evaluate";
constexpr const char* full_word = "full";
constexpr const char* sample_word = "sample";
constexpr const char* last_sample_word = "end";

bool is_unmeasured(const SavedRound& round) { return round.loss < 0; }

}  // namespace

SavedRound ExpertsReducer::present_round() const {
  SavedRound present{state_.round};
  for (const Expert& expert : state_.experts) present.heads.push_back(expert.head);
  return present;
}

int64_t ExpertsReducer::tokens_in(const SavedRound& round) const {
  int64_t steps = 0;
  for (const ExpertPoint& head : round.heads) steps += head.steps_done;
  return steps * step_tokens();
}

ModelRef ExpertsReducer::routed_model(const SavedRound& round) const {
  ModelRef model = model_with(plan_.first_weights);
  // At the start, all experts are the seed.
  if (tokens_in(round) == 0) return model;
  Routing& routing = model.routing.emplace(Routing{.router = plan_.clustering.router, .mixing = plan_.mixing});
  for (const ExpertPoint& head : round.heads) routing.experts.push_back(head.weights);
  return model;
}

// The later round wins a tie. It is null while no saved round has been measured.
const SavedRound* ExpertsReducer::best_round() const {
  const SavedRound* best = nullptr;
  for (const SavedRound& saved : state_.saved) {
    if (!is_unmeasured(saved) && (best == nullptr || saved.loss <= best->loss)) best = &saved;
  }
  return best;
}

void ExpertsReducer::drop_rounds_if(std::vector<SavedRound>& rounds,
                                 const std::function<bool(const SavedRound&)>& unwanted) {
  std::vector<SavedRound> dropped;
  std::ranges::copy_if(rounds, std::back_inserter(dropped), unwanted);
  std::erase_if(rounds, unwanted);
  for (const SavedRound& round : dropped) {
    for (const ExpertPoint& head : round.heads) retire_unless_needed(head.weights);
  }
}

void ExpertsReducer::drop_undone_rounds() {
  drop_rounds_if(state_.undone, [](const SavedRound& /*round*/) { return true; });
}

void ExpertsReducer::queue_measurements() {
  drop_rounds_if(state_.saved, [&](const SavedRound& saved) { return saved.round == state_.round; });
  const SavedRound& round = state_.saved.emplace_back(present_round());
  const ModelRef model = routed_model(round);
  Tag tag{evaluate_word, {round.round, tokens_in(round)}};
  if (all_done()) tag.numbers.push_back(++state_.endings);
  decision_.jobs.push_back({tag.text(), evaluation_of(model, plan_.held_out, plan_.recipe.sample_rows)});
  if (!all_done() && now_ >= state_.next_sample)
    decision_.jobs.push_back(sample_job(sample_word, model, plan_.sample, plan_.seed));
}

// The best round is the one that the owner gets, so the full measurement and the last sample are of that round.
void ExpertsReducer::queue_last_jobs(const SavedRound& best) {
  const ModelRef model = routed_model(best);
  decision_.jobs.push_back(
      {Tag{full_word, {best.round, tokens_in(best)}}.text(), evaluation_of(model, plan_.held_out)});
  decision_.jobs.push_back(sample_job(last_sample_word, model, plan_.sample, plan_.seed));
}

void ExpertsReducer::note_round_job(const Tag& tag, const OwnerJobDone& done) {
  if (tag.word == evaluate_word) return note_measurement(tag, loss_in(done));
  if (tag.word == full_word) {
    decision_.measurements.push_back({seed_line, {tag.numbers.at(0), tag.numbers.at(1), loss_in(done)}, true});
    return;
  }
  if (!done.ids.empty()) decision_.sample = sample_text(plan_.sample, done.ids);
  state_.next_sample = now_ + pause_after_sample(done.seconds);
  if (tag.word == last_sample_word && --state_.endings == 0 && all_done()) report_progress(true);
}

void ExpertsReducer::note_measurement(const Tag& tag, double loss) {
  const LossPoint point{tag.numbers.at(0), tag.numbers.at(1), loss};
  decision_.measurements.push_back({seed_line, point});
  for (SavedRound& saved : state_.saved) {
    if (saved.round == point.round && tokens_in(saved) == point.tokens) saved.loss = loss;
  }
  const SavedRound best = best_round() != nullptr ? *best_round() : present_round();
  drop_rounds_if(state_.saved, [&](const SavedRound& saved) {
    return !is_unmeasured(saved) && saved.round != best.round && saved.round != state_.round;
  });
  if (tag.numbers.size() > 2) queue_last_jobs(best);
  report_progress(false);
}

void ExpertsReducer::on(const RolledBack& rollback) {
  std::vector<SavedRound> all = state_.saved;
  const std::vector<SavedRound> before = all;
  std::erase_if(all, [&](const SavedRound& saved) { return saved.round == state_.round; });
  SavedRound& present = all.emplace_back(present_round());
  if (!before.empty() && before.back().heads == present.heads) present.loss = before.back().loss;
  all.insert(all.end(), state_.undone.begin(), state_.undone.end());
  const auto target = std::ranges::find(all, rollback.round, &SavedRound::round);
  if (target == all.end()) return;
  state_.saved.assign(all.begin(), target);
  state_.undone.assign(target + 1, all.end());
  state_.round = target->round;
  std::vector<std::string> left;
  for (Expert& expert : state_.experts) {
    expert.head = target->heads[index_of(expert)];
    if (expert.head.steps_done == 0) expert.head.loss = expert.head.least_loss = expert.first_loss;
    expert.history.clear();
    left.push_back(std::exchange(expert.previous_weights, ""));
    announce_head(expert, std::nullopt);
  }
  for (const SavedRound& round : before) {
    for (const ExpertPoint& head : round.heads) left.push_back(head.weights);
  }
  for (const std::string& weights : left) retire_unless_needed(weights);
  decision_.rewound.push_back({seed_line, rollback.round});
  state_.next_sample = 0;
  on(RoundRestarted{});
}

void ExpertsReducer::on(const RoundRestarted& /*restart*/) {
  for (Expert& expert : state_.experts) {
    close_unit(expert);
    // The seed's loss on its cluster is then measured again with its next unit.
    if (expert.first_loss < 0) expert.holder.clear();
  }
  state_.endings = 0;
  drop_rounds_if(state_.saved, is_unmeasured);
  if (all_done() || state_.saved.empty() || state_.saved.back().round != state_.round) queue_measurements();
  report_progress(false);
}

void ExpertsReducer::on(const BlobLost& lost) {
  const auto needs_it = [&](const SavedRound& round) {
    return std::ranges::count(round.heads, lost.hash, &ExpertPoint::weights) > 0;
  };
  drop_rounds_if(state_.saved, needs_it);
  drop_rounds_if(state_.undone, needs_it);
  report_progress(false);
}

void ExpertsReducer::on(const DroppedJobDone& dropped) {
  if (dropped.blobs.contains("weights")) retire_unless_needed(dropped.blobs.at("weights"));
}

void ExpertsReducer::on(const ShortOfRoom& /*shortage*/) {
  if (state_.undone.empty()) return;
  drop_undone_rounds();
  report_progress(false);
}

}  // namespace lullwork
