// The tests of devices share these sample cards, and the shell scripts that stand in for their trainers.
#pragma once

#include "core/base/files/files.h"
#include "core/jobs/trainer_messages.h"
#include "core/platform/gpus.h"
#include "tests/support/volunteers/vulkan_cards.h"

namespace lullwork {

inline Gpu geforce() { return {0, "RTX 4070", listed_key('a'), "580.1", 12, 89}; }
inline VulkanCard geforce_in_vulkan(int index) { return listed_card(index, "NVIDIA RTX 4070", 'a', ""); }
inline VulkanCard radeon(int index) { return listed_card(index, "Radeon RX 7800 XT", 'b', "0000:03:00.0"); }
inline VulkanCard iris(int index) { return listed_card(index, "Iris Xe", 'c', "0000:00:02.0", CardKind::integrated); }
inline VulkanCard lavapipe(int index) { return listed_card(index, "llvmpipe", 'd', "", CardKind::software); }

inline void write_script(const Path& file, const std::string& body) {
  write_file(file, "#!/bin/sh\n" + body + "\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
}

inline std::string echo_command(const std::string& line) { return "echo '" + line + "'"; }

inline std::string ready_trainer_script(const std::string& precision, const std::string& fault = "",
                                        const std::string& fallback = "") {
  return echo_command(encode_event(TrainerReady{"GPU", precision, false, fault, fallback})) + "; exec cat";
}

}  // namespace lullwork
