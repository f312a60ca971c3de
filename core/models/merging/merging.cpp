#include "core/models/merging/merging.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr double router_deviation = 0.02;
constexpr MergeRule averaging{.normalise = true};

Tensor zeros_of(const Shape& shape) { return {shape, std::vector<float>(element_count(shape))}; }

// If the part belongs to an expert, returns that expert's number and the part's name in the dense family.
std::optional<std::pair<int64_t, std::string>> dense_part_for(const std::string& part, FamilyRef mixture,
                                                              FamilyRef dense, int64_t experts) {
  for (int64_t expert = 0; expert < experts; ++expert) {
    for (const auto member : {&FeedForwardParts::gate, &FeedForwardParts::up, &FeedForwardParts::down}) {
      if (part == expert_parts(mixture, expert).*member + ".weight")
        return std::pair(expert, dense_parts(dense).*member + ".weight");
    }
  }
  return std::nullopt;
}

// Joins the adapters' A or B matrices of one module along the rank. An adapter without that module adds only zeros.
Tensor joined_lora_matrix(const std::vector<PeftAdapter>& adapters, const std::vector<double>& weights,
                          const std::string& module, bool is_up, const Shape& shape) {
  Tensor rows{is_up ? Shape{shape[1], shape[0]} : shape};
  for (size_t i = 0; i < adapters.size(); ++i) {
    const auto found = adapters[i].pairs().find(module);
    if (found == adapters[i].pairs().end()) continue;
    const PeftAdapter::LoraPair& pair = found->second;
    const Tensor half = is_up ? transposed(pair.up.decoded()) : pair.down.decoded();
    if (half.shape[1] != rows.shape[1])
      fail("The adapters differ in the shape of {}, so they are for different models.", printable(module));
    const auto scale = static_cast<float>(is_up ? weights[i] * pair.scale : 1);
    for (const float value : half.values) rows.values.push_back(scale * value);
  }
  rows.values.resize(element_count(shape));
  return is_up ? transposed(rows) : rows;
}

}  // namespace

WeightSource merged_source(const std::vector<WeightSource>& parents, const std::optional<WeightSource>& base,
                           const MergeRule& rule, const std::vector<MergeParameters>& shares) {
  WeightSource source = parents.front();
  source.identity.clear();
  for (const WeightSource& parent : parents) source.identity += parent.identity + '\n';
  source.open = [=, layout = model_layout(source.shape)](const DownloadMonitor& monitor) -> TensorMaker {
    std::vector<TensorMaker> readers;
    readers.reserve(parents.size());
    for (const WeightSource& parent : parents) readers.push_back(parent.open(monitor));
    const TensorMaker origin = base && rule.method != MergeMethod::average ? base->open(monitor) : TensorMaker();
    return [=](const std::string& name) {
      if (monitor.stop.stop_requested()) throw Stopped();
      return merge_tensors(rule, shares, name, origin ? origin(name) : zeros_of(layout.at(name)),
                           [&](size_t i) { return readers[i](name); });
    };
  };
  return source;
}

WeightSource average_of(const std::vector<WeightSource>& parents) {
  return merged_source(parents, std::nullopt, averaging, std::vector<MergeParameters>(parents.size()));
}

TensorMaker mixture_of(const std::vector<TensorMaker>& experts, const ModelShape& mixture, uint64_t seed) {
  const std::optional<FamilyRef> expert_family = mixture.family->expert_family();
  if (!expert_family) fail("Dense models cannot be joined into a {} model.", mixture.family->title());
  return [=, dense_family = *expert_family, names = module_names(mixture),
          layout = model_layout(mixture)](const std::string& name) {
    const LayerLocation location = names.locate(name).value_or(LayerLocation());
    if (const auto dense = dense_part_for(location.part, mixture.family, dense_family, std::ssize(experts)))
      return experts[dense->first](names.in_layer(location.layer, dense->second));
    Tensor tensor = zeros_of(layout.at(name));
    if (location.part != std::string(mixture.family->tensor_names().router) + ".weight") {
      return merge_tensors(averaging, std::vector<MergeParameters>(experts.size()), name, std::move(tensor),
                           [&](size_t i) { return experts[i](name); });
    }
    Random random(Random(seed).next() + location.layer);
    for (float& value : tensor.values) value = static_cast<float>(router_deviation * random.normal());
    return tensor;
  };
}

void write_joined_adapter(const Path& folder, const std::vector<PeftAdapter>& adapters,
                          const std::vector<double>& weights) {
  AdapterFolder about{.inputs_first = adapters.front().inputs_first(),
                      .names_each_module = true,
                      .base = adapters.front().base(),
                      .base_revision = adapters.front().base_revision()};
  std::map<std::string, int64_t> ranks;
  for (const PeftAdapter& adapter : adapters) {
    if (!adapter.saved().empty()) {
      fail("{} also replaces {}, so the result is no adapter. Add --format hf.", adapter.folder().string(),
           printable(adapter.saved().begin()->first));
    }
    for (const auto& [module, pair] : adapter.pairs())
      about.adapter.rank = std::max(about.adapter.rank, ranks[module] += pair.down.shape[0]);
  }
  // Each adapter's own scale goes into its part of B, so the joined adapter has the scale 1.
  about.adapter.alpha = static_cast<double>(about.adapter.rank);
  for (const PeftAdapter& adapter : adapters) {
    for (const auto& [module, pair] : adapter.pairs()) {
      about.layout[module + adapter_a_suffix] = {about.adapter.rank, pair.down.shape[1]};
      about.layout[module + adapter_b_suffix] = {pair.up.shape[0], about.adapter.rank};
    }
  }
  write_adapter_folder(folder, about, [&](const std::string& name) {
    const std::string module = name.substr(0, name.size() - std::string_view(adapter_a_suffix).size());
    return joined_lora_matrix(adapters, weights, module, name.ends_with(adapter_b_suffix), about.layout.at(name));
  });
}

}  // namespace lullwork
