// The NVIDIA GPUs of this PC, as their driver reports them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

struct Gpu {
  // As nvidia-smi numbers it.
  int index = 0;
  std::string name;
  std::string uuid;
  std::string driver;
  // Each is zero where the card does not say. 86 stands for compute capability 8.6.
  int64_t memory_bytes = 0;
  int capability = 0;
};

// Empty where there is no working driver.
std::vector<Gpu> find_gpus();

// The makers of the PC's graphics cards, driver or no driver: "NVIDIA", "AMD" or "Intel", each once.
std::vector<std::string> find_card_makers();

}  // namespace lullwork
