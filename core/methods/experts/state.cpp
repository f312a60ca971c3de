#include "core/methods/experts/state.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace lullwork {
namespace {

constexpr int experts_state_version = 1;

}  // namespace

std::vector<Hash> SavedRound::hashes() const {
  std::vector<Hash> all;
  all.reserve(heads.size());
  for (const ExpertPoint& head : heads) all.push_back(head.weights);
  return all;
}

bool SavedRound::needs(const Hash& weights) const {
  return std::ranges::count(heads, weights, &ExpertPoint::weights) > 0;
}

int64_t ExpertsState::steps_done() const {
  int64_t steps = 0;
  for (const Expert& expert : experts) steps += expert.head.steps_done;
  return steps;
}

SavedRound ExpertsState::present_round() const {
  SavedRound present{round};
  for (const Expert& expert : experts) present.heads.push_back(expert.head);
  return present;
}

std::string ExpertsCodec::encode(const ExpertsState& state) {
  const std::scoped_lock lock(mutex_);
  if (text_.empty() || state != state_) {
    text_ = encode_state(state, experts_state_version);
    state_ = state;
  }
  return text_;
}

ExpertsState ExpertsCodec::decode(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (text_.empty() || text != text_) {
    state_ = parse_state(text, "state of the method \"experts\"", experts_state_version).get<ExpertsState>();
    text_ = text;
  }
  return state_;
}

}  // namespace lullwork
