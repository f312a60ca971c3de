// These functions check each fast kernel against libtorch's plain operations, on the device that is to use it.
#pragma once

#include "core/engine/backend/backend.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork {

struct KernelCheckSettings {
  ElementType compute_type = ElementType::f32;
  // This is true if matrix products keep 11 or 8 significant bits of each operand instead of 24.
  bool has_reduced_precision = false;
  bool has_flash_attention = false;
};

struct KernelCheck {
  Kernel kernel;
  SelfTestCheck check;
};

// `use_kernels` makes the back end use exactly the given kernels.
std::vector<KernelCheck> check_kernels(Backend& backend, const KernelCheckSettings& settings,
                                       const std::function<void(KernelSet)>& use_kernels);

// Returns the kernels whose checks passed.
KernelSet passed_kernels(const std::vector<KernelCheck>& checks);

// Runs a tiny matrix product and attention whose results are known. cuBLAS allocates its handle and its workspace on
// first use, which must not happen at the peak of a pass whose memory was planned without them.
SelfTestCheck check_libraries(Backend& backend, ElementType compute_type);

// A GTX 16 has no tensor cores, and cuBLAS can be several times slower on it in fp16 than in fp32.
bool is_slower_in_fp16(Backend& backend);

}  // namespace lullwork
