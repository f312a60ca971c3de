#include "core/methods/evolve/state.h"

#include <nlohmann/json.hpp>

namespace lullwork {
namespace {

constexpr int evolve_state_version = 1;

}  // namespace

std::string encode_evolve_state(const EvolveState& state) { return encode_state(state, evolve_state_version); }

EvolveState decode_evolve_state(const std::string& text) {
  if (text.empty()) return {};
  return parse_state(text, "state of the method \"evolve\"", evolve_state_version).get<EvolveState>();
}

}  // namespace lullwork
