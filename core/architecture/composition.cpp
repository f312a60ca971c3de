#include "core/architecture/composition.h"

namespace lullwork {

Tensor blended_tensor(const ModelShape& model, const Blend& blend, const std::string& name, const ParentReader& read) {
  const ModuleNames names = module_names(model);
  std::string source = name;
  int64_t group = 0;
  if (const std::optional<LayerLocation> location = names.locate(name)) {
    const StackedLayer stacked = blend.stack.empty() ? StackedLayer{location->layer} : blend.stack.at(location->layer);
    source = names.in_layer(stacked.layer, location->part);
    if (stacked.parent > 0) return read(stacked.parent, source);
    group = 1 + (stacked.layer * (std::ssize(blend.groups) - 1) / blend.parent_layers);
  }
  return merge_tensors(blend.rule, blend.groups.at(group), source, read(0, source),
                       [&](size_t parent) { return read(static_cast<int64_t>(parent) + 1, source); });
}

}  // namespace lullwork
