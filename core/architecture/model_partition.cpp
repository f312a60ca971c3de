#include "core/architecture/model_partition.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace lullwork {
namespace {

// Returns the tensor's layer, or -1 if it comes before the layers, or the number of layers if it comes after them.
int64_t depth_of(const ModelShape& model, const ModuleNames& names, const std::string& name) {
  if (const std::optional<LayerLocation> location = names.locate(name)) return location->layer;
  const bool comes_first = name == names.embedding + ".weight" || name == names.positions + ".weight";
  return comes_first ? -1 : model.layers;
}

// Makes each range as long as the limit allows, from the front, while leaving one cost for each later range. The last
// range may exceed the limit.
std::vector<int64_t> cuts_within(const std::vector<int64_t>& costs, int64_t ranges, int64_t limit) {
  std::vector<int64_t> cuts = {0};
  int64_t sum = 0;
  for (int64_t i = 0; i < std::ssize(costs); ++i) {
    const int64_t later_ranges = ranges - std::ssize(cuts);
    if (later_ranges > 0 && i > cuts.back() && (sum + costs[i] > limit || std::ssize(costs) - i == later_ranges)) {
      cuts.push_back(i);
      sum = 0;
    }
    sum += costs[i];
  }
  cuts.push_back(std::ssize(costs));
  return cuts;
}

bool is_attention_tensor(const ModelShape& model, const ModuleNames& modules, const std::string& name) {
  const std::optional<LayerLocation> location = modules.locate(name);
  if (!location) return false;
  const TensorNames names = model.family->tensor_names();
  const std::array parts = {names.fused_qkv, names.query,           names.key, names.value, names.query_norm,
                            names.key_norm,  names.attention_output};
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return location->part.starts_with(std::string(part) + "."); });
}

}  // namespace

Layout held_layout(const ModelShape& model, const ModelPartition& partition) {
  Layout layout = trained_layout(model);
  if (!partition.is_stage) return layout;
  const ModuleNames names = module_names(model);
  const bool is_last = partition.end_layer == model.layers;
  std::erase_if(layout, [&](const auto& entry) {
    if (is_last && entry.first == names.head + ".weight") return false;
    const int64_t depth = std::clamp<int64_t>(depth_of(model, names, entry.first), 0, model.layers - 1);
    return depth < partition.first_layer || depth >= partition.end_layer;
  });
  return layout;
}

Layout trained_layout(const ModelShape& model, const ModelPartition& partition) {
  Layout layout = held_layout(model, partition);
  std::erase_if(layout, [&](const auto& entry) {
    return std::ranges::none_of(partition.trainable,
                                [&](const std::string& start) { return entry.first.starts_with(start); });
  });
  return layout;
}

std::vector<std::string> names_by_depth(const ModelShape& model) {
  const ModuleNames modules = module_names(model);
  std::vector<std::string> names;
  for (const auto& [name, shape] : trained_layout(model)) names.push_back(name);
  // Within a layer, attention comes before the norms and the feed-forward block.
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    return std::pair(depth_of(model, modules, name), !is_attention_tensor(model, modules, name));
  });
  return names;
}

std::vector<int64_t> balanced_cuts(const std::vector<int64_t>& costs, int64_t ranges) {
  int64_t least = std::ranges::max(costs);
  for (int64_t most = std::reduce(costs.begin(), costs.end()); least < most;) {
    const int64_t limit = least + ((most - least) / 2);
    const std::vector<int64_t> cuts = cuts_within(costs, ranges, limit);
    if (std::reduce(costs.begin() + cuts[cuts.size() - 2], costs.end()) <= limit) {
      most = limit;
    } else {
      least = limit + 1;
    }
  }
  return cuts_within(costs, ranges, least);
}

std::vector<ModelPartition> stages_of(const ModelShape& model, int64_t count) {
  const ModuleNames names = module_names(model);
  std::vector<int64_t> costs(model.layers);
  for (const auto& [name, shape] : model_layout(model))
    costs[std::clamp<int64_t>(depth_of(model, names, name), 0, model.layers - 1)] += element_count(shape);
  if (model.tied_head) costs.back() += model.vocabulary * model.width;
  const std::vector<int64_t> cuts = balanced_cuts(costs, count);
  std::vector<ModelPartition> stages;
  for (size_t i = 1; i < cuts.size(); ++i) stages.push_back(stage_partition(cuts[i - 1], cuts[i]));
  return stages;
}

std::vector<Layout> stage_snapshots(const ModelShape& model, int64_t count) {
  const std::string embedding = module_names(model).embedding + ".weight";
  std::vector<Layout> snapshots = {{{embedding, {model.vocabulary, model.width}}}};
  for (const ModelPartition& stage : stages_of(model, count))
    snapshots.emplace_back(held_layout(model, stage)).erase(embedding);
  return snapshots;
}

std::vector<ModelPartition> partitions_of_slice(const ModelShape& model, int64_t slices, int64_t slice,
                                                int64_t pieces) {
  if (slices == 1 && pieces == 1) return {ModelPartition()};
  const Layout layout = trained_layout(model);
  const auto cut = [&](const std::vector<std::string>& names, int64_t ranges) {
    std::vector<int64_t> costs;
    costs.reserve(names.size());
    for (const std::string& name : names) costs.push_back(element_count(layout.at(name)));
    const std::vector<int64_t> cuts = balanced_cuts(costs, std::min(ranges, std::ssize(names)));
    std::vector<ModelPartition> partitions;
    for (size_t i = 1; i < cuts.size(); ++i)
      partitions.push_back({{names.begin() + cuts[i - 1], names.begin() + cuts[i]}});
    return partitions;
  };
  return cut(cut(names_by_depth(model), slices).at(slice).trainable, pieces);
}

}  // namespace lullwork
