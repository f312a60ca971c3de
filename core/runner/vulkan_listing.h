// Asks the Vulkan trainer for its devices, so that no graphics driver is ever loaded into this process.
#pragma once

#include "core/base/files/files.h"
#include "core/jobs/vulkan_cards.h"

namespace lullwork {

// The list is empty if the program is missing, crashes, prints no valid list, or has not answered in time.
std::vector<VulkanCard> list_vulkan_cards(const Path& program, double limit_seconds = 20);

}  // namespace lullwork
