// This program records two dispatches, of which the second reads what the first wrote. It shows that the validation
// layer notices a missing barrier. Its argument is "with-barrier" or "without-barrier".
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

void check(VkResult result) {
  if (result == VK_SUCCESS) return;
  std::fprintf(stderr, "A Vulkan call failed with result %d.\n", result);
  std::_Exit(2);
}

// lavapipe has one queue family and one memory type, so nothing here has to choose.
VkDevice open_first_device() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(vkCreateInstance(&instance_info, nullptr, &instance));
  uint32_t count = 0;
  check(vkEnumeratePhysicalDevices(instance, &count, nullptr));
  std::vector<VkPhysicalDevice> cards(count);
  check(vkEnumeratePhysicalDevices(instance, &count, cards.data()));

  const float priority = 0;
  const VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VkDevice device = nullptr;
  check(vkCreateDevice(cards.at(0), &device_info, nullptr, &device));
  return device;
}

VkCommandBuffer begin_commands(VkDevice device) {
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  check(vkCreateCommandPool(device, &pool_info, nullptr, &allocation.commandPool));
  VkCommandBuffer commands = nullptr;
  check(vkAllocateCommandBuffers(device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

VkDescriptorSet set_with_one_buffer(VkDevice device, VkDescriptorSetLayout layout) {
  const VkBufferCreateInfo buffer_info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 4, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VkDescriptorBufferInfo range{.range = VK_WHOLE_SIZE};
  check(vkCreateBuffer(device, &buffer_info, nullptr, &range.buffer));
  const VkMemoryAllocateInfo memory_info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 4096};
  VkDeviceMemory memory = nullptr;
  check(vkAllocateMemory(device, &memory_info, nullptr, &memory));
  check(vkBindBufferMemory(device, range.buffer, memory, 0));

  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2};
  const VkDescriptorPoolCreateInfo pool_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &layout};
  check(vkCreateDescriptorPool(device, &pool_info, nullptr, &allocation.descriptorPool));
  VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                             .descriptorCount = 1,
                             .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                             .pBufferInfo = &range};
  check(vkAllocateDescriptorSets(device, &allocation, &write.dstSet));
  for (const uint32_t binding : {0, 1}) {
    write.dstBinding = binding;
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  return write.dstSet;
}

void bind_increment(VkDevice device, VkCommandBuffer commands) {
  const std::vector<VkDescriptorSetLayoutBinding> bindings = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  const VkDescriptorSetLayoutCreateInfo set_layout_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2, .pBindings = bindings.data()};
  VkDescriptorSetLayout set_layout = nullptr;
  check(vkCreateDescriptorSetLayout(device, &set_layout_info, nullptr, &set_layout));

  VkComputePipelineCreateInfo pipeline_info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                      .pName = "main"}};
  const VkPipelineLayoutCreateInfo layout_info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout};
  check(vkCreatePipelineLayout(device, &layout_info, nullptr, &pipeline_info.layout));
  const std::vector<uint32_t> code = {
#include "increment.spirv"
  };
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = code.size() * sizeof(uint32_t),
                                             .pCode = code.data()};
  check(vkCreateShaderModule(device, &module_info, nullptr, &pipeline_info.stage.module));
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device, nullptr, 1, &pipeline_info, nullptr, &pipeline));

  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  VkDescriptorSet set = set_with_one_buffer(device, set_layout);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_info.layout, 0, 1, &set, 0, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  VkDevice device = open_first_device();
  VkCommandBuffer commands = begin_commands(device);
  bind_increment(device, commands);
  vkCmdDispatch(commands, 1, 1, 1);
  if (argc > 1 && std::string_view(argv[1]) == "with-barrier") {
    const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
  }
  vkCmdDispatch(commands, 1, 1, 1);
  check(vkEndCommandBuffer(commands));
  // A trainer is killed when its work is done, so messages must not depend on an orderly exit.
  std::_Exit(0);
}
