#include "core/architecture/model_partition.h"

#include <algorithm>
#include <numeric>

namespace lullwork {
namespace {

// -1 before the layers, and their number after them.
int64_t depth_of(const ModelShape& model, const ModuleNames& names, const std::string& name) {
  if (const std::optional<PlaceInLayer> place = names.place_of(name)) return place->layer;
  const bool comes_first = name == names.embedding + ".weight" || name == names.positions + ".weight";
  return comes_first ? -1 : model.layers;
}

// From the front, each as long as the limit allows while leaving one cost for each later run. The last may exceed it.
std::vector<int64_t> cuts_within(const std::vector<int64_t>& costs, int64_t runs, int64_t limit) {
  std::vector<int64_t> cuts = {0};
  int64_t sum = 0;
  for (int64_t at = 0; at < std::ssize(costs); ++at) {
    const int64_t later_runs = runs - std::ssize(cuts);
    if (later_runs > 0 && at > cuts.back() && (sum + costs[at] > limit || std::ssize(costs) - at == later_runs)) {
      cuts.push_back(at);
      sum = 0;
    }
    sum += costs[at];
  }
  cuts.push_back(std::ssize(costs));
  return cuts;
}

}  // namespace

Layout held_layout(const ModelShape& model, const ModelPartition& share) {
  Layout layout = trained_layout(model);
  if (!share.is_stage) return layout;
  const ModuleNames names = module_names(model);
  const bool is_last = share.end_layer == model.layers;
  std::erase_if(layout, [&](const auto& entry) {
    if (is_last && entry.first == names.head + ".weight") return false;
    const int64_t depth = std::clamp<int64_t>(depth_of(model, names, entry.first), 0, model.layers - 1);
    return depth < share.first_layer || depth >= share.end_layer;
  });
  return layout;
}

Layout trained_layout(const ModelShape& model, const ModelPartition& share) {
  Layout layout = held_layout(model, share);
  std::erase_if(layout, [&](const auto& entry) {
    return std::ranges::none_of(share.trainable,
                                [&](const std::string& start) { return entry.first.starts_with(start); });
  });
  return layout;
}

std::vector<std::string> names_by_depth(const ModelShape& model) {
  const ModuleNames modules = module_names(model);
  std::vector<std::string> names;
  for (const auto& [name, shape] : trained_layout(model)) names.push_back(name);
  // Within a layer, attention comes before the feed-forward part.
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    return std::pair(depth_of(model, modules, name), name.find("attn") == std::string::npos);
  });
  return names;
}

std::vector<int64_t> even_cuts(const std::vector<int64_t>& costs, int64_t runs) {
  int64_t least = std::ranges::max(costs);
  for (int64_t most = std::reduce(costs.begin(), costs.end()); least < most;) {
    const int64_t limit = least + ((most - least) / 2);
    const std::vector<int64_t> cuts = cuts_within(costs, runs, limit);
    if (std::reduce(costs.begin() + cuts[cuts.size() - 2], costs.end()) <= limit) {
      most = limit;
    } else {
      least = limit + 1;
    }
  }
  return cuts_within(costs, runs, least);
}

std::vector<ModelPartition> stages_of(const ModelShape& model, int64_t count) {
  const ModuleNames names = module_names(model);
  std::vector<int64_t> costs(model.layers);
  for (const auto& [name, shape] : model_layout(model))
    costs[std::clamp<int64_t>(depth_of(model, names, name), 0, model.layers - 1)] += element_count(shape);
  if (model.tied_head) costs.back() += model.vocabulary * model.width;
  const std::vector<int64_t> cuts = even_cuts(costs, count);
  std::vector<ModelPartition> stages;
  for (size_t at = 1; at < cuts.size(); ++at) stages.push_back(stage_share(cuts[at - 1], cuts[at]));
  return stages;
}

std::vector<Layout> stage_snapshots(const ModelShape& model, int64_t count) {
  const std::string embedding = module_names(model).embedding + ".weight";
  std::vector<Layout> snapshots = {{{embedding, {model.vocabulary, model.width}}}};
  for (const ModelPartition& stage : stages_of(model, count)) snapshots.emplace_back(held_layout(model, stage)).erase(embedding);
  return snapshots;
}

std::vector<ModelPartition> pieces_of_slice(const ModelShape& model, int64_t slices, int64_t slice, int64_t pieces) {
  if (slices == 1 && pieces == 1) return {ModelPartition()};
  const Layout layout = trained_layout(model);
  const auto cut = [&](const std::vector<std::string>& names, int64_t runs) {
    std::vector<int64_t> costs;
    costs.reserve(names.size());
    for (const std::string& name : names) costs.push_back(element_count(layout.at(name)));
    const std::vector<int64_t> cuts = even_cuts(costs, std::min(runs, std::ssize(names)));
    std::vector<ModelPartition> shares;
    for (size_t at = 1; at < cuts.size(); ++at)
      shares.push_back({{names.begin() + cuts[at - 1], names.begin() + cuts[at]}});
    return shares;
  };
  return cut(cut(names_by_depth(model), slices).at(slice).trainable, pieces);
}

}  // namespace lullwork
