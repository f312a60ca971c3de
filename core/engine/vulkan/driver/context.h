// This file holds an open Vulkan device with its one queue, and the objects that belong to the device.
#pragma once

#include <utility>

#include "core/engine/vulkan/driver/physical_device.h"

namespace lullwork::vulkan {

class Context {
 public:
  // The queue has low priority where the driver offers that, so that the desktop's drawing goes first.
  Context(std::shared_ptr<const Instance> instance, PhysicalDevice physical, bool with_cooperative_matrices);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Instance& vk() const { return *instance_; }
  const PhysicalDevice& physical() const { return physical_; }
  VkDevice device() const { return device_; }
  VkQueue queue() const { return queue_; }
  bool has_low_priority() const { return has_low_priority_; }

 private:
  VkResult create_device(bool with_cooperative_matrices);

  std::shared_ptr<const Instance> instance_;
  PhysicalDevice physical_;
  VkDevice device_ = nullptr;
  VkQueue queue_ = nullptr;
  bool has_low_priority_;
};

// A UniqueHandle owns an object of the device, and destroys it in its destructor. The context must outlive the handle.
template <class Handle>
class UniqueHandle {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  UniqueHandle(const Context& context, Destroy destroy) : device_(context.device()), destroy_(destroy) {}
  UniqueHandle(UniqueHandle&& other) noexcept
      : device_(other.device_), destroy_(other.destroy_), handle_(std::exchange(other.handle_, {})) {}
  ~UniqueHandle() {
    if (handle_ != Handle()) destroy_(device_, handle_, nullptr);
  }

  Handle get() const { return handle_; }
  // Returns the address that Vulkan's create functions write the handle to.
  Handle* address() { return &handle_; }

 private:
  VkDevice device_;
  Destroy destroy_;
  Handle handle_{};
};

// A Buffer is a VkBuffer with a memory allocation of its own.
class Buffer {
 public:
  // Buffers for uploads and downloads are staging buffers in host memory, which the host accesses through mapped().
  enum class Use : uint8_t { tensors, uploads, downloads };

  Buffer(const Context& context, int64_t bytes, Use use);

  VkBuffer handle() const { return buffer_.get(); }
  int64_t bytes() const { return bytes_; }
  char* mapped() const { return static_cast<char*>(mapped_); }

 private:
  UniqueHandle<VkDeviceMemory> memory_;
  UniqueHandle<VkBuffer> buffer_;
  int64_t bytes_;
  void* mapped_ = nullptr;
};

}  // namespace lullwork::vulkan
