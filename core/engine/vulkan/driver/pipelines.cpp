#include "core/engine/vulkan/driver/pipelines.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace lullwork::vulkan {
namespace {

// This value marks an undefined tensor. It follows the last value of ElementType, and is ABSENT in common.glsl.
constexpr uint32_t absent_type = 5;

}  // namespace

Pipelines::Pipelines(const Context& context, Shaders shaders)
    : context_(context),
      shaders_(shaders),
      set_layout_(context, context.vk().vkDestroyDescriptorSetLayout),
      layout_(context, context.vk().vkDestroyPipelineLayout) {
  std::array<VkDescriptorSetLayoutBinding, max_bindings> bindings{};
  for (uint32_t slot = 0; slot < max_bindings; ++slot)
    bindings.at(slot) = {slot, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = max_bindings,
                                            .pBindings = bindings.data()};
  check_result(context.vk().vkCreateDescriptorSetLayout(context.device(), &set, nullptr, set_layout_.address()),
               "describing the shaders' tensors");
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 * (1 + max_bindings + max_parameters)};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = set_layout_.address(),
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &constants};
  check_result(context.vk().vkCreatePipelineLayout(context.device(), &layout, nullptr, layout_.address()),
               "describing the shaders' parameters");
}

VkPipeline Pipelines::for_dispatch(const Dispatch& dispatch) {
  Variant variant{dispatch.shader, {static_cast<uint32_t>(dispatch.grid.threads)}};
  std::vector<uint32_t>& constants = variant.second;
  for (const std::vector<DeviceTensor>* tensors : {&dispatch.inputs, &dispatch.outputs}) {
    for (const DeviceTensor& tensor : *tensors)
      constants.push_back(tensor.defined() ? static_cast<uint32_t>(tensor.type()) : absent_type);
  }
  constants.resize(1 + max_bindings, absent_type);
  for (const ShaderWord& constant : dispatch.specialisation_constants) constants.push_back(constant.bits);
  auto found = compiled_.find(variant);
  if (found == compiled_.end()) found = compiled_.emplace(variant, compile(variant, dispatch.grid.subgroup_size)).first;
  return found->second.get();
}

UniqueHandle<VkPipeline> Pipelines::compile(const Variant& variant, int64_t subgroup_size) const {
  const Instance& vk = context_.vk();
  const auto& [name, constants] = variant;
  const auto shader = std::ranges::find(shaders_, name, &Shader::name);
  if (shader == shaders_.end()) throw std::logic_error("There is no shader named " + std::string(name));
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = shader->code.size_bytes(),
                                      .pCode = shader->code.data()};
  UniqueHandle<VkShaderModule> module(context_, vk.vkDestroyShaderModule);
  check_result(vk.vkCreateShaderModule(context_.device(), &code, nullptr, module.address()), "loading a shader");

  std::vector<VkSpecializationMapEntry> entries(constants.size());
  for (uint32_t id = 0; id < entries.size(); ++id) entries[id] = {id, 4 * id, 4};
  const VkSpecializationInfo specialisation{static_cast<uint32_t>(entries.size()), entries.data(), 4 * constants.size(),
                                            constants.data()};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = module.get(),
                                             .pName = "main",
                                             .pSpecializationInfo = &specialisation},
                                   .layout = layout_.get()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = static_cast<uint32_t>(subgroup_size)};
  if (subgroup_size > 0) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    add_to_chain(info.stage, required);
  }
  UniqueHandle<VkPipeline> pipeline(context_, vk.vkDestroyPipeline);
  const VkResult result = vk.vkCreateComputePipelines(context_.device(), {}, 1, &info, nullptr, pipeline.address());
  if (result == VK_ERROR_UNKNOWN || result == VK_ERROR_INITIALIZATION_FAILED)
    fail<ShaderCompileError>("The Vulkan driver cannot compile the shader {}.", name);
  check_result(result, "compiling a shader");
  return pipeline;
}

}  // namespace lullwork::vulkan
