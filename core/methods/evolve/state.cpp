#include "core/methods/evolve/state.h"

#include <nlohmann/json.hpp>

#include "core/methods/common/state_json.h"

namespace lullwork {

constexpr int version = 1;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cma, mean, step, covariance, covariance_path, step_path, generation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, genes, unit, deadline, times_overdue, times_lost, scored, score)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Leader, genes, score, is_new, weights, loss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EvolveState, generation, generations, search, trials, leader, claims, judging,
                                   final_losses, next_sample)

std::string encode_state(const EvolveState& state) { return encode_versioned(state, version); }

EvolveState decode_evolve_state(const std::string& text) {
  return decode_versioned<EvolveState>(text, "evolve", version);
}

}  // namespace lullwork
