// Prints the self-test of each device in a form that can be pasted into a bug report.
#pragma once

#include "core/engine/backend/device.h"

namespace lullwork {

// Opens the CPU as the reference for other devices, in fp32 and with plain operations.
Device open_comparison_cpu();

// Opens one device at a time with `open`, and returns whether every check passed.
bool print_self_test(const std::vector<std::string>& names, const std::function<Device(const std::string&)>& open);

}  // namespace lullwork
