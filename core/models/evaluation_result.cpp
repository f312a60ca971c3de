#include "core/models/evaluation_result.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A normal distribution has 95% of its mass within this many standard deviations.
constexpr double z_95 = 1.959964;

// Wilson's interval stays honest for few questions, and near 0% and 100%.
Estimate accuracy_of(const std::vector<bool>& correct) {
  const auto count = static_cast<double>(correct.size());
  const double share = static_cast<double>(std::ranges::count(correct, true)) / count;
  const double spread = z_95 * z_95 / count;
  const double centre = (share + (spread / 2)) / (1 + spread);
  const double reach = std::sqrt((spread * share * (1 - share)) + (spread * spread / 4)) / (1 + spread);
  return {share, std::max(0.0, centre - reach), std::min(1.0, centre + reach)};
}

// Only the questions on which the two differ matter. The interval is Bonett and Price's for paired proportions, which
// adds one such question in each direction.
Estimate gain_of(const std::vector<bool>& model, const std::vector<bool>& base) {
  double won = 0;
  double lost = 0;
  for (size_t i = 0; i < model.size(); ++i) (model[i] ? won : lost) += model[i] != base.at(i) ? 1 : 0;
  const auto count = static_cast<double>(model.size());
  const double centre = (won - lost) / (count + 2);
  const double reach = z_95 * std::sqrt((((won + lost + 2) / (count + 2)) - (centre * centre)) / (count + 2));
  return {(won - lost) / count, std::max(-1.0, centre - reach), std::min(1.0, centre + reach)};
}

Json estimate_to_json(const Estimate& estimate) {
  return {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

Estimate estimate_field(const Json& json, const char* key) {
  const Json& fields = object_field(json, key);
  return {number_field(fields, "value", -1, 1), number_field(fields, "low", -1, 1),
          number_field(fields, "high", -1, 1)};
}

}  // namespace

EvaluationResult compare_answers(std::string data, std::string metric, const std::vector<bool>& model,
                                 const std::vector<bool>& base) {
  EvaluationResult result{std::move(data), std::move(metric), std::ssize(model), accuracy_of(model)};
  if (base.empty()) return result;
  result.base = accuracy_of(base);
  result.gain = gain_of(model, base);
  return result;
}

std::string as_accuracy(const Estimate& accuracy) {
  return formatted("{:.1f}% ({:.1f} to {:.1f})", 100 * accuracy.value, 100 * accuracy.low, 100 * accuracy.high);
}

std::string as_gain(const Estimate& gain) {
  return formatted("{:+.1f} points ({:+.1f} to {:+.1f})", 100 * gain.value, 100 * gain.low, 100 * gain.high);
}

Json evaluation_to_json(const EvaluationResult& result) {
  Json json = {{"data", result.data},
               {"metric", result.metric},
               {"questions", result.questions},
               {"model", estimate_to_json(result.model)}};
  if (result.base) json["base"] = estimate_to_json(*result.base);
  if (result.gain) json["gain"] = estimate_to_json(*result.gain);
  return json;
}

EvaluationResult evaluation_from_json(const Json& json) {
  EvaluationResult result{text_field(json, "data", 1 << 16), text_field(json, "metric"),
                          integer_field(json, "questions"), estimate_field(json, "model")};
  if (has_field(json, "base")) {
    result.base = estimate_field(json, "base");
    result.gain = estimate_field(json, "gain");
  }
  return result;
}

}  // namespace lullwork
