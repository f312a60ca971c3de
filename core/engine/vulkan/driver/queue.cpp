#include "core/engine/vulkan/driver/queue.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace lullwork::vulkan {
namespace {

constexpr size_t max_in_flight = 4;
constexpr uint32_t max_commands = 256;
constexpr int64_t staging_bytes = 4 << 20;
// A slice of fewer workgroups would leave most of any GPU idle.
constexpr int64_t min_slice_workgroups = 32;
constexpr VkPipelineStageFlags used_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

bool any_overlap(const std::vector<Region>& some, const std::vector<Region>& others) {
  return std::ranges::any_of(some, [&](const Region& one) {
    return std::ranges::any_of(others, [&](const Region& other) { return one.overlaps(other); });
  });
}

void record_barrier(const Instance& vk, VkCommandBuffer commands, VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = accesses};
  vk.vkCmdPipelineBarrier(commands, used_stages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

VkBufferCopy copy_of(int64_t from, int64_t to, int64_t bytes) {
  return {static_cast<VkDeviceSize>(from), static_cast<VkDeviceSize>(to), static_cast<VkDeviceSize>(bytes)};
}

}  // namespace

// A Submission is a command buffer with everything that must stay alive until the device has run it.
struct Queue::Submission {
  explicit Submission(const Context& context)
      : command_pool(context, context.vk().vkDestroyCommandPool),
        descriptors(context, context.vk().vkDestroyDescriptorPool),
        query_pool(context, context.vk().vkDestroyQueryPool),
        fence(context, context.vk().vkDestroyFence),
        uploads(context, staging_bytes, Buffer::Use::uploads) {
    const Instance& vk = context.vk();
    const char* const action = "preparing a submission";
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                       .queueFamilyIndex = context.physical().queue_family};
    check_result(vk.vkCreateCommandPool(context.device(), &pool, nullptr, command_pool.address()), action);
    const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = command_pool.get(),
                                             .commandBufferCount = 1};
    check_result(vk.vkAllocateCommandBuffers(context.device(), &buffer, &commands), action);
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, max_commands * max_bindings};
    const VkDescriptorPoolCreateInfo sets{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = max_commands,
                                          .poolSizeCount = 1,
                                          .pPoolSizes = &size};
    check_result(vk.vkCreateDescriptorPool(context.device(), &sets, nullptr, descriptors.address()), action);
    const VkQueryPoolCreateInfo queries{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    if (context.physical().timestamp_bits > 0)
      check_result(vk.vkCreateQueryPool(context.device(), &queries, nullptr, query_pool.address()), action);
    const VkFenceCreateInfo unsignalled{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check_result(vk.vkCreateFence(context.device(), &unsignalled, nullptr, fence.address()), action);
  }

  bool is_timed() const { return query_pool.get() != VkQueryPool(); }

  UniqueHandle<VkCommandPool> command_pool;
  UniqueHandle<VkDescriptorPool> descriptors;
  UniqueHandle<VkQueryPool> query_pool;
  UniqueHandle<VkFence> fence;
  Buffer uploads;
  VkCommandBuffer commands = nullptr;
  uint32_t command_count = 0;
  int64_t uploaded_bytes = 0;
  double cost = 0;
  std::vector<Timestamp> pending_timestamps;
};

Queue::Queue(const Context& context, Shaders shaders)
    : context_(context), pipelines_(context, shaders), downloads_(context, staging_bytes, Buffer::Use::downloads) {}

Queue::~Queue() { context_.vk().vkDeviceWaitIdle(context_.device()); }

Queue::Submission& Queue::recording() {
  if (recording_) return *recording_;
  if (in_flight_.size() == max_in_flight) retire_oldest();
  if (reusable_.empty()) reusable_.push_back(std::make_unique<Submission>(context_));
  const Instance& vk = context_.vk();
  Submission& next = *reusable_.back();
  const char* const action = "beginning a submission";
  check_result(vk.vkResetCommandPool(context_.device(), next.command_pool.get(), 0), action);
  check_result(vk.vkResetDescriptorPool(context_.device(), next.descriptors.get(), 0), action);
  check_result(vk.vkResetFences(context_.device(), 1, next.fence.address()), action);
  const VkCommandBufferBeginInfo once{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check_result(vk.vkBeginCommandBuffer(next.commands, &once), action);
  if (next.is_timed()) {
    vk.vkCmdResetQueryPool(next.commands, next.query_pool.get(), 0, 2);
    // The timestamp is at the bottom of the pipe, so that the time starts when the previous submission has ended.
    vk.vkCmdWriteTimestamp(next.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, next.query_pool.get(), 0);
  }
  next.command_count = 0;
  next.uploaded_bytes = 0;
  next.cost = 0;
  recording_ = std::move(reusable_.back());
  reusable_.pop_back();
  return next;
}

void Queue::submit() {
  if (!recording_) return;
  const Instance& vk = context_.vk();
  std::unique_ptr<Submission> submission = std::move(recording_);
  if (submission->is_timed())
    vk.vkCmdWriteTimestamp(submission->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, submission->query_pool.get(), 1);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &submission->commands};
  VkResult result = vk.vkEndCommandBuffer(submission->commands);
  if (result == VK_SUCCESS) result = vk.vkQueueSubmit(context_.queue(), 1, &info, submission->fence.get());
  // A shortage of memory here counts as a lost device. The recorded work is gone, so a smaller micro-batch could not go
  // on from this point.
  check_result(result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? VK_ERROR_DEVICE_LOST : result, "submitting work");
  in_flight_.push_back(std::move(submission));
  ++statistics_.submissions;
}

void Queue::retire_oldest() {
  const Instance& vk = context_.vk();
  Submission& oldest = *in_flight_.front();
  check_result(vk.vkWaitForFences(context_.device(), 1, oldest.fence.address(), VK_TRUE, UINT64_MAX),
               "waiting for the GPU");
  if (oldest.is_timed()) {
    std::array<uint64_t, 2> ticks{};
    check_result(vk.vkGetQueryPoolResults(context_.device(), oldest.query_pool.get(), 0, 2, sizeof ticks, ticks.data(),
                                          sizeof(uint64_t), VK_QUERY_RESULT_64_BIT),
                 "reading the GPU's clock");
    const uint64_t valid = ~uint64_t{0} >> (64 - context_.physical().timestamp_bits);
    const double seconds =
        static_cast<double>((ticks[1] - ticks[0]) & valid) * context_.physical().limits.timestampPeriod * 1e-9;
    // A submission that only copies says nothing about the speed of dispatches.
    if (oldest.cost > 0) budget_.record(oldest.cost, seconds);
    statistics_.busy_seconds += seconds;
    statistics_.longest_seconds = std::max(statistics_.longest_seconds, seconds);
  }
  for (const Timestamp& pending : std::exchange(oldest.pending_timestamps, {})) *pending = statistics_.busy_seconds;
  reusable_.push_back(std::move(in_flight_.front()));
  in_flight_.pop_front();
}

void Queue::begin_command(const std::vector<Region>& reads, const std::vector<Region>& writes) {
  if (recording_ && recording_->command_count == max_commands) submit();
  Submission& submission = recording();
  ++submission.command_count;
  if (any_overlap(reads, written_) || any_overlap(writes, written_) || any_overlap(writes, read_) ||
      written_.size() >= max_commands) {
    record_barrier(context_.vk(), submission.commands, used_stages,
                   VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT |
                       VK_ACCESS_TRANSFER_WRITE_BIT);
    read_.clear();
    written_.clear();
  }
  read_.insert(read_.end(), reads.begin(), reads.end());
  written_.insert(written_.end(), writes.begin(), writes.end());
}

void Queue::run(const Dispatch& dispatch) {
  VkPipeline pipeline = pipelines_.for_dispatch(dispatch);
  const VkPhysicalDeviceLimits& limits = context_.physical().limits;
  // A binding must start at an aligned byte, so the shader is told how many elements later its tensor starts.
  const auto alignment = std::max<int64_t>(16, static_cast<int64_t>(limits.minStorageBufferOffsetAlignment));
  const DeviceTensor& placeholder = *std::ranges::find_if(dispatch.outputs, &DeviceTensor::defined);
  std::vector<Region> regions;
  std::vector<uint32_t> push_constants(1 + max_bindings);
  for (const std::vector<DeviceTensor>* tensors : {&dispatch.inputs, &dispatch.outputs}) {
    for (const DeviceTensor& tensor : *tensors) {
      // Every binding of a shader must be filled, even one that this variant never touches.
      const DeviceTensor& bound = tensor.defined() ? tensor : placeholder;
      const Region region = region_of(bound);
      regions.push_back({region.buffer, region.first / alignment * alignment, ceil_div(region.end, 16) * 16});
      push_constants.at(regions.size()) = static_cast<uint32_t>(region.first % alignment / size_of(bound.type()));
    }
  }
  for (const ShaderWord& parameter : dispatch.parameters) push_constants.push_back(parameter.bits);
  const std::vector<Region> reads(regions.begin(), regions.begin() + std::ssize(dispatch.inputs));
  const std::vector<Region> writes(regions.begin() + std::ssize(dispatch.inputs), regions.end());

  const double workgroup_cost = std::max(1.0, dispatch.grid.cost / static_cast<double>(dispatch.grid.workgroups));
  for (int64_t first = 0; first < dispatch.grid.workgroups;) {
    // The rest of the dispatch is cut into equal slices that each fit a submission.
    const int64_t remaining = dispatch.grid.workgroups - first;
    const auto fitting =
        static_cast<int64_t>(std::min<double>(budget_.cost() / workgroup_cost, limits.maxComputeWorkGroupCount[0]));
    const int64_t workgroups = ceil_div(remaining, ceil_div(remaining, std::max(min_slice_workgroups, fitting)));
    const double cost = workgroup_cost * static_cast<double>(workgroups);
    if (recording_ && recording_->cost > 0 && recording_->cost + cost > budget_.cost()) submit();
    begin_command(reads, writes);
    push_constants[0] = static_cast<uint32_t>(first);
    record_slice(pipeline, regions, push_constants, workgroups);
    recording_->cost += cost;
    first += workgroups;
  }
}

void Queue::record_slice(VkPipeline pipeline, const std::vector<Region>& regions,
                         const std::vector<uint32_t>& push_constants, int64_t workgroups) {
  const Instance& vk = context_.vk();
  VkDescriptorSetLayout set_layout = pipelines_.set_layout();
  const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               .descriptorPool = recording_->descriptors.get(),
                                               .descriptorSetCount = 1,
                                               .pSetLayouts = &set_layout};
  VkDescriptorSet set{};
  check_result(vk.vkAllocateDescriptorSets(context_.device(), &allocation, &set), "binding tensors");
  std::array<VkDescriptorBufferInfo, max_bindings> buffers{};
  std::array<VkWriteDescriptorSet, max_bindings> bindings{};
  for (uint32_t slot = 0; slot < regions.size(); ++slot) {
    const Region& region = regions[slot];
    buffers.at(slot) = {region.buffer, static_cast<VkDeviceSize>(region.first),
                        static_cast<VkDeviceSize>(region.end - region.first)};
    bindings.at(slot) = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                         .dstSet = set,
                         .dstBinding = slot,
                         .descriptorCount = 1,
                         .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                         .pBufferInfo = &buffers.at(slot)};
  }
  vk.vkUpdateDescriptorSets(context_.device(), static_cast<uint32_t>(regions.size()), bindings.data(), 0, nullptr);
  VkCommandBuffer commands = recording_->commands;
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines_.layout(), 0, 1, &set, 0, nullptr);
  vk.vkCmdPushConstants(commands, pipelines_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                        static_cast<uint32_t>(4 * push_constants.size()), push_constants.data());
  vk.vkCmdDispatch(commands, static_cast<uint32_t>(workgroups), 1, 1);
}

void Queue::upload(const Region& target, std::string_view bytes) {
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const int64_t count = std::min(staging_bytes, std::ssize(bytes) - done);
    if (recording_ && recording_->uploaded_bytes + count > staging_bytes) submit();
    begin_command({}, {{target.buffer, target.first + done, target.first + done + count}});
    Submission& submission = *recording_;
    std::memcpy(submission.uploads.mapped() + submission.uploaded_bytes, &bytes[done], count);
    const VkBufferCopy copy = copy_of(submission.uploaded_bytes, target.first + done, count);
    context_.vk().vkCmdCopyBuffer(submission.commands, submission.uploads.handle(), target.buffer, 1, &copy);
    submission.uploaded_bytes += ceil_div(count, 16) * 16;
    done += count;
  }
}

void Queue::download(void* target, const Region& source) {
  for (int64_t first = source.first; first < source.end; first += staging_bytes) {
    const int64_t count = std::min(staging_bytes, source.end - first);
    begin_command({{source.buffer, first, first + count}}, {{downloads_.handle(), 0, count}});
    const VkBufferCopy copy = copy_of(first, 0, count);
    context_.vk().vkCmdCopyBuffer(recording_->commands, source.buffer, downloads_.handle(), 1, &copy);
    record_barrier(context_.vk(), recording_->commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    wait_until_idle();
    std::memcpy(static_cast<char*>(target) + (first - source.first), downloads_.mapped(), count);
  }
}

void Queue::wait_until_idle() {
  submit();
  if (!in_flight_.empty()) ++statistics_.waits;
  while (!in_flight_.empty()) retire_oldest();
}

Queue::Timestamp Queue::timestamp() {
  submit();
  Timestamp result = std::make_shared<std::optional<double>>();
  if (in_flight_.empty()) {
    *result = statistics_.busy_seconds;
  } else {
    in_flight_.back()->pending_timestamps.push_back(result);
  }
  return result;
}

void Queue::poll() {
  while (!in_flight_.empty() &&
         context_.vk().vkGetFenceStatus(context_.device(), in_flight_.front()->fence.get()) != VK_NOT_READY)
    retire_oldest();
}

}  // namespace lullwork::vulkan
