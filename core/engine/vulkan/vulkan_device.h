// These functions find and open devices on the Vulkan back end, through the driver that this PC has.
#pragma once

#include "core/engine/backend/device.h"
#include "core/engine/vulkan/driver/shaders.h"
#include "core/jobs/vulkan_cards.h"

namespace lullwork {

// The list is empty where there is no Vulkan driver.
std::vector<VulkanCard> find_vulkan_cards();

// `which` is a card's index or its UUID.
Device open_vulkan(const std::string& which, const DeviceOptions& options,
                   vulkan::Shaders shaders = vulkan::built_in_shaders());

}  // namespace lullwork
