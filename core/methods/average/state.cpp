#include "core/methods/average/state.h"

#include "core/base/error.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {
constexpr int version = 1;
}

std::string encode_state(const AverageState& state) {
  return to_text({{"version", version},
                  {"round", state.round},
                  {"steps_done", state.steps_done},
                  {"folded_tokens", state.folded_tokens},
                  {"target_tokens", state.target_tokens},
                  {"round_target_tokens", state.round_target_tokens},
                  {"weights", state.weights},
                  {"previous_weights", state.previous_weights},
                  {"momentum", state.momentum},
                  {"residual", state.residual},
                  {"lanes", state.lanes},
                  {"deltas", state.deltas},
                  {"opened", state.opened},
                  {"deadline", state.deadline},
                  {"folding", state.folding},
                  {"last_job_done", state.last_job_done},
                  {"next_sample", state.next_sample}});
}

AverageState decode_average_state(const std::string& text) {
  constexpr std::string_view what = "state of the method \"average\"";
  const Json json = parse_json_object(text, what);
  require_version(what, integer_field(json, "version"), version);
  return {.round = integer_field(json, "round"),
          .steps_done = integer_field(json, "steps_done"),
          .folded_tokens = integer_field(json, "folded_tokens"),
          .target_tokens = integer_field(json, "target_tokens", 1),
          .round_target_tokens = integer_field(json, "round_target_tokens", 1),
          .weights = hex_field(json, "weights"),
          .previous_weights = optional_hash_field(json, "previous_weights"),
          .momentum = optional_hash_field(json, "momentum"),
          .residual = optional_hash_field(json, "residual"),
          .lanes = json.at("lanes").get<std::vector<int64_t>>(),
          .deltas = json.at("deltas").get<std::map<int64_t, std::string>>(),
          .opened = number_field(json, "opened", 0, 1e18),
          .deadline = number_field(json, "deadline", 0, 1e18),
          .folding = bool_field(json, "folding"),
          .last_job_done = number_field(json, "last_job_done", 0, 1e18),
          .next_sample = number_field(json, "next_sample", 0, 1e18)};
}

}  // namespace lullwork
