#include "core/methods/average/state.h"

#include "core/base/error.h"
#include "core/methods/state_json.h"

namespace lullwork {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldDelta, blob, doubted, scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, deltas, blobs, loss, single_losses)

namespace {

constexpr int version = 1;

Json point_to_json(const RestorePoint& point) {
  return {{"round", point.round},     {"steps_done", point.steps_done}, {"folded_tokens", point.folded_tokens},
          {"weights", point.weights}, {"momentum", point.momentum},     {"residual", point.residual}};
}

RestorePoint point_from_json(const Json& json) {
  return {integer_field(json, "round"),
          integer_field(json, "steps_done"),
          integer_field(json, "folded_tokens"),
          hex_field(json, "weights"),
          optional_at<std::string>(json, "momentum"),
          optional_at<std::string>(json, "residual")};
}

}  // namespace

std::string encode_state(const AverageState& state) {
  Json kept = Json::array();
  for (const RestorePoint& point : state.kept) kept.push_back(point_to_json(point));
  return to_text({{"version", version},
                  {"head", point_to_json(state.head)},
                  {"kept", kept},
                  {"target_tokens", state.target_tokens},
                  {"round_target_tokens", state.round_target_tokens},
                  {"lanes", state.lanes},
                  {"newcomers_units", state.newcomers_units},
                  {"deltas", state.deltas},
                  {"opened", state.opened},
                  {"deadline", state.deadline},
                  {"candidate", state.candidate},
                  {"cut_again", state.cut_again},
                  {"searched", state.searched},
                  {"trial_rows", state.trial_rows},
                  {"trial_loss", state.trial_loss},
                  {"trial_changes", state.trial_changes},
                  {"last_job_done", state.last_job_done},
                  {"next_sample", state.next_sample}});
}

AverageState decode_average_state(const std::string& text) {
  constexpr std::string_view what = "state of the method \"average\"";
  const Json json = parse_json_object(text, what);
  require_version(what, integer_field(json, "version"), version);
  AverageState state{.head = point_from_json(object_field(json, "head")),
                     .target_tokens = integer_field(json, "target_tokens", 1),
                     .round_target_tokens = integer_field(json, "round_target_tokens", 1),
                     .lanes = json.at("lanes").get<std::vector<int64_t>>(),
                     .newcomers_units = json.at("newcomers_units").get<std::set<int64_t>>(),
                     .deltas = json.at("deltas").get<std::map<int64_t, HeldDelta>>(),
                     .opened = number_field(json, "opened", 0, 1e18),
                     .deadline = number_field(json, "deadline", 0, 1e18),
                     .candidate = optional_at<Candidate>(json, "candidate"),
                     .cut_again = bool_field(json, "cut_again"),
                     .searched = bool_field(json, "searched"),
                     .trial_rows = integer_field(json, "trial_rows"),
                     .trial_loss = optional_at<double>(json, "trial_loss"),
                     .trial_changes = json.at("trial_changes").get<std::vector<double>>(),
                     .last_job_done = number_field(json, "last_job_done", 0, 1e18),
                     .next_sample = number_field(json, "next_sample", 0, 1e18)};
  for (const Json& point : json.at("kept")) state.kept.push_back(point_from_json(point));
  return state;
}

}  // namespace lullwork
