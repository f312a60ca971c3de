#include "core/methods/experts/state.h"

#include <nlohmann/json.hpp>

#include "core/methods/common/state_json.h"

namespace lullwork {

constexpr int version = 1;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExpertPoint, weights, steps_done, loss, least_loss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FoldedUnit, unit, delta, before)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenUnit, stage, unit, steps, deadline, newcomer, suspected, delta, fold, weights,
                                   update)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Expert, head, previous_weights, first_loss, holder, open, times_overdue, redone,
                                   history)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedRound, round, heads, loss)
// A stored state may lack the saved rounds.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ExpertsState, experts, target_steps, round, folds, endings, next_sample,
                                                saved, undone)

std::string ExpertsCodec::encode(const ExpertsState& state) {
  const std::scoped_lock lock(mutex_);
  if (text_.empty() || state != state_) {
    text_ = encode_versioned(state, version);
    state_ = state;
  }
  return text_;
}

ExpertsState ExpertsCodec::decode(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (text_.empty() || text != text_) {
    state_ = decode_versioned<ExpertsState>(text, "experts", version);
    text_ = text;
  }
  return state_;
}

}  // namespace lullwork
