// The allowance for CUDA's own memory, which a project's costs and the trainer's budget must agree on.
#pragma once

#include <cstdint>

namespace lullwork {

// CUDA's context, its loaded kernels and cuBLAS's handle, in each process.
constexpr int64_t cuda_context_bytes = 500'000'000;

}  // namespace lullwork
