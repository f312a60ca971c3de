// These are the requirements of CUDA 13, which the CUDA trainer is built with, for a card and its driver.
#pragma once

#include <cstdlib>

#include "core/platform/gpus.h"

namespace lullwork {

constexpr int min_cuda_driver = 580;
constexpr int min_cuda_capability = 75;

inline bool is_too_old_for_cuda(const Gpu& gpu) { return gpu.capability != 0 && gpu.capability < min_cuda_capability; }

inline bool has_old_cuda_driver(const Gpu& gpu) {
  return !gpu.driver.empty() && std::strtol(gpu.driver.c_str(), nullptr, 10) < min_cuda_driver;
}

}  // namespace lullwork
