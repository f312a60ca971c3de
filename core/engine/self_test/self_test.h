// Checks the CPU against known answers, and a device's logits, gradients and one whole unit against the CPU in fp32.
#pragma once

#include "core/engine/backend/device.h"

namespace lullwork {

struct SelfTestSpeed {
  int64_t weights = 0;
  // This speed counts only the forward and backward passes.
  double tokens_per_second = 0;
  double optimiser_seconds = 0;
};

// `cpu` computes in fp32 with plain operations, so that on the CPU too the test compares two different computations.
std::vector<SelfTestCheck> compare_with_cpu(const Device& device, const Device& cpu);

// Describes the first comparison that fails, or returns an empty text. The CPU in fp32 has only the known answers to
// meet.
std::string first_self_test_failure(const Device& device, const Device& cpu);

// Measures a small model, and on a graphics card also one with 125M weights.
std::vector<SelfTestSpeed> measure_speeds(const Device& device);

}  // namespace lullwork
