// States the allowance for CUDA's own memory, on which a project's costs and the trainer's budget must agree.
#pragma once

#include <cstdint>

namespace lullwork {

// Each process needs this much for CUDA's context, its loaded kernels and cuBLAS's handle.
constexpr int64_t cuda_context_bytes = 500'000'000;

}  // namespace lullwork
