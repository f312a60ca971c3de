#include "core/protocol/messages/rollout_status.h"

#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/protocol/messages/project_messages.h"

namespace lullwork {
namespace {

std::optional<double> optional_number(const Json& json, const char* key, double least, double most) {
  return has_field(json, key) ? std::optional(number_field(json, key, least, most)) : std::nullopt;
}

Json rollout_point_to_json(const RolloutPoint& point) {
  return {{"round", point.round},
          {"reward", point.reward},
          {"answer_tokens", point.answer_tokens},
          {"accuracy", point.accuracy}};
}

template <class Figures>
void read_figures(const Json& json, Figures& figures) {
  figures.reward = optional_number(json, "reward", -DBL_MAX, DBL_MAX);
  figures.answer_tokens = optional_number(json, "answer_tokens", 0, 1e9);
  figures.accuracy = optional_number(json, "accuracy", 0, 1);
}

RolloutPoint rollout_point_from_json(const Json& json) {
  RolloutPoint point{.round = integer_field(json, "round")};
  read_figures(json, point);
  return point;
}

}  // namespace

Json rollout_status_to_json(const RolloutStatus& status) {
  Json curve = Json::array();
  for (const RolloutPoint& point : status.curve) curve.push_back(rollout_point_to_json(point));
  return {{"trains", status.trains},
          {"answers", status.answers},
          {"stale_answers", status.stale_answers},
          {"reward", status.reward},
          {"accuracy", status.accuracy},
          {"answer_tokens", status.answer_tokens},
          {"curve", curve},
          {"best", status.best ? rollout_point_to_json(*status.best) : Json()}};
}

RolloutStatus rollout_status_from_json(const Json& json) {
  RolloutStatus status{bool_field(json, "trains"), integer_field(json, "answers"),
                       integer_field(json, "stale_answers")};
  read_figures(json, status);
  for (const Json& point : array_field(json, "curve", max_curve_points))
    status.curve.push_back(rollout_point_from_json(point));
  if (has_field(json, "best")) status.best = rollout_point_from_json(object_field(json, "best"));
  return status;
}

}  // namespace lullwork
