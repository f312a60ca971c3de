// Describes the devices that the Vulkan trainer finds, as `lullwork-trainer-vulkan --list-devices` prints them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

// Devices are numbered in this order of their kinds. A software driver runs on the CPU.
enum class CardKind : uint8_t { discrete, integrated, software };

struct VulkanCard {
  // The index is the N in the device name vulkan:N.
  int index = 0;
  std::string name;
  CardKind kind = CardKind::discrete;
  // The UUID has 32 hexadecimal digits. On an NVIDIA card they equal those of NVML's UUID.
  std::string uuid;
  // Windows identifies the adapter by these 8 bytes, in hexadecimal and in memory order. It is empty elsewhere.
  std::string luid;
  // The address looks like "0000:03:00.0". It is empty where the driver does not say.
  std::string pci_address;
  int64_t vendor_id = 0;
  int64_t device_id = 0;
  // This holds the driver's name and version.
  std::string driver;
  int64_t memory_bytes = 0;
  // The driver would let a new process use this much memory at this moment.
  int64_t free_bytes = 0;
  // This sentence says why the card cannot train. It is empty if the card can.
  std::string problem;

  bool operator==(const VulkanCard&) const = default;
};

// The list is encoded as one line of JSON.
std::string encode_vulkan_cards(const std::vector<VulkanCard>& cards);
std::vector<VulkanCard> decode_vulkan_cards(std::string_view line);

}  // namespace lullwork
