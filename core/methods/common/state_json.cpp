#include "core/methods/common/state_json.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {

std::string encode_state(Json state, int version) {
  state["version"] = version;
  return to_text(state);
}

Json parse_state(const std::string& text, std::string_view what, int version) {
  Json state = parse_json_object(text, what);
  require_version(what, integer_field(state, "version"), version);
  return state;
}

}  // namespace lullwork
