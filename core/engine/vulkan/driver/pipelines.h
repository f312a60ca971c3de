// Pipelines has the driver compile each variant of a shader when it is first needed, and caches the result.
#pragma once

#include <map>

#include "core/base/error.h"
#include "core/engine/vulkan/driver/context.h"
#include "core/engine/vulkan/driver/dispatch.h"
#include "core/engine/vulkan/driver/shaders.h"

namespace lullwork::vulkan {

// The driver's compiler rejected a variant, as it may do with one that needs too many registers.
class ShaderCompileError : public Error {
 public:
  using Error::Error;
};

class Pipelines {
 public:
  // The context and the shaders must outlive this object.
  Pipelines(const Context& context, Shaders shaders);

  VkPipeline for_dispatch(const Dispatch& dispatch);
  // All shaders share these two layouts.
  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

 private:
  // A variant is a shader's name with the values of its specialisation constants.
  using Variant = std::pair<std::string_view, std::vector<uint32_t>>;

  UniqueHandle<VkPipeline> compile(const Variant& variant, int64_t subgroup_size) const;

  const Context& context_;
  Shaders shaders_;
  UniqueHandle<VkDescriptorSetLayout> set_layout_;
  UniqueHandle<VkPipelineLayout> layout_;
  std::map<Variant, UniqueHandle<VkPipeline>> compiled_;
};

}  // namespace lullwork::vulkan
