// These functions list the devices that this PC could train on, say why any of them cannot, and choose among them.
#pragma once

#include <optional>

#include "core/platform/gpus.h"
#include "core/runner/trainer.h"

namespace lullwork {

// A DeviceBackend is one way of reaching a device: the CPU directly, CUDA, or one Vulkan driver.
struct DeviceBackend {
  // The id is "cpu", "cuda:N" or "vulkan:N".
  std::string id;
  TrainerDevice device;
  // This says why the device cannot train through this back end. It is empty if the device can.
  std::string problem;
  // This is the card's UUID as this back end reports it, in the form of Gpu::uuid.
  std::string key;
};

struct DeviceInfo {
  // This is the id of the back end that is tried first.
  std::string id;
  std::string name;
  std::optional<Gpu> gpu;
  // This says why the device cannot train. It is empty if the device can.
  std::string problem;
  // The preferred back end comes first.
  std::vector<DeviceBackend> backends;
  // This sentence tells the user how the card could train faster. It is often empty.
  std::string advice;

  bool usable() const { return problem.empty(); }
  bool is(CardKind kind) const { return gpu && gpu->kind == kind; }
  // Returns the back ends that can train, in the order in which they are tried.
  std::vector<TrainerDevice> trainer_devices() const;
  // Returns the device's name in the settings. Unlike the id, the key does not change when cards are added or moved.
  std::string key() const { return gpu ? gpu->uuid : id; }
};

// Lists each GPU once, however many drivers report it, and then the CPU.
std::vector<DeviceInfo> describe_devices(const std::vector<Gpu>& nvidia_gpus, bool trainer_has_cuda,
                                         const std::vector<VulkanCard>& vulkan_cards = {});
std::vector<DeviceInfo> detect_devices();

// Explains to the user why no GPU trains by default. Returns "" if one does.
std::string why_no_gpu(const std::vector<DeviceInfo>& devices, const std::vector<std::string>& vendors);

// Returns true for "auto", "cpu", "cuda:N" and "vulkan:N".
bool is_device_name(std::string_view name);
// Returns the device that has a back end with this id, whether or not it can train.
const DeviceInfo& device_named(const std::vector<DeviceInfo>& devices, const std::string& id);
// "auto" chooses the usable discrete GPU with the most memory, or else the CPU. A device that is chosen by name keeps
// only the back end of that name.
DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted);
// Chooses among this PC's devices. No GPU driver is loaded when the CPU is wanted.
DeviceInfo find_device(const std::string& wanted);

}  // namespace lullwork
