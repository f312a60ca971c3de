#include "core/jobs/model_ref.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

constexpr double max_merge_weight = 1000;

Json blend_to_json(const Blend& blend) {
  Json groups = Json::array();
  for (const std::vector<MergeParameters>& parameters : blend.groups) {
    Json group = Json::array();
    for (const MergeParameters& parent : parameters)
      group.push_back({{"weight", parent.weight}, {"density", parent.density}});
    groups.push_back({{"shares", group}});
  }
  Json stack = Json::array();
  for (const StackedLayer& each : blend.stack) stack.push_back({{"layer", each.layer}, {"parent", each.parent}});
  return {{"method", name_of(blend.rule.method)}, {"seed", blend.rule.seed}, {"parents", blend.parents},
          {"parent_layers", blend.parent_layers}, {"groups", groups},        {"stack", stack}};
}

Blend blend_from_json(const Json& json, const ModelShape& shape) {
  const std::string name = text_field(json, "method");
  const std::optional<MergeMethod> method = merge_method_named(name);
  if (!method) fail<NewerFormat>("This Lullwork does not know merges by \"{}\". Update Lullwork.", printable(name));
  Blend blend{.rule = {.method = *method, .seed = integer_field(json, "seed")},
              .parents = hashes_field(json, "parents"),
              .parent_layers = integer_field(json, "parent_layers", 1, shape.layers)};
  const int64_t parents = std::ssize(blend.parents);
  if (parents < 1 || parents > max_parents) fail("A blend has from 1 to {} parents.", max_parents);
  for (const Json& group : array_field(json, "groups", blend.parent_layers + 1)) {
    std::vector<MergeParameters>& parameters = blend.groups.emplace_back();
    for (const Json& parent : array_field(group, "shares", parents)) {
      parameters.push_back({number_field(parent, "weight", -max_merge_weight, max_merge_weight),
                            number_field(parent, "density", 1e-3, 1)});
    }
    if (std::ssize(parameters) != parents) fail("Each group of a blend needs a share for each parent.");
  }
  for (const Json& each : array_field(json, "stack", shape.layers)) {
    blend.stack.push_back(
        {integer_field(each, "layer", 0, blend.parent_layers - 1), integer_field(each, "parent", 0, parents)});
  }
  const int64_t layers = blend.stack.empty() ? blend.parent_layers : std::ssize(blend.stack);
  if (blend.groups.size() < 2 || layers != shape.layers || shape.has_adapter())
    fail("The blend does not fit its model.");
  return blend;
}

Routing routing_from_json(const Json& json) {
  Routing routing{hash_field(json, "router"), hashes_field(json, "experts"), mixing_from_json(json)};
  if (routing.experts.empty() || std::ssize(routing.experts) > max_experts)
    fail("A routing has from 1 to {} experts.", max_experts);
  return routing;
}

}  // namespace

ModelRef whole_model(const ModelShape& shape, Hash weights, std::vector<Hash> base) {
  return {.shape = shape, .weights = std::move(weights), .base = std::move(base), .end_layer = shape.layers};
}

Json mixing_to_json(const Mixing& mixing) { return {{"top_k", mixing.top_k}, {"temperature", mixing.temperature}}; }

Mixing mixing_from_json(const Json& json) {
  return {integer_field(json, "top_k", 1, max_top_k), number_field(json, "temperature", 1e-3, 1e3)};
}

Json model_to_json(const ModelRef& model) {
  Json json = {{"shape", shape_to_json(model.shape)},
               {"weights", model.weights},
               {"base", model.base},
               {"first_layer", model.first_layer},
               {"end_layer", model.end_layer}};
  if (model.blend) json["blend"] = blend_to_json(*model.blend);
  if (const std::optional<Routing>& routing = model.routing) {
    json["routing"] = mixing_to_json(routing->mixing);
    json["routing"].update({{"router", routing->router}, {"experts", routing->experts}});
  }
  return json;
}

ModelRef model_from_json(const Json& json) {
  ModelRef model{shape_from_json(object_field(json, "shape")), hash_field(json, "weights"), hashes_field(json, "base")};
  model.first_layer = integer_field(json, "first_layer", 0, model.shape.layers - 1);
  model.end_layer = integer_field(json, "end_layer", model.first_layer + 1, model.shape.layers);
  if (has_field(json, "blend")) model.blend = blend_from_json(object_field(json, "blend"), model.shape);
  if (has_field(json, "routing")) model.routing = routing_from_json(object_field(json, "routing"));
  return model;
}

}  // namespace lullwork
