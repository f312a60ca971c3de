// Gives the second device the operators that libtorch has only for CUDA. Each refuses what its CUDA version refuses,
// and lays out its results as that version does.
#pragma once

#include <torch/library.h>

namespace lullwork {

// Returns a CPU tensor that views the same memory.
at::Tensor seen_from_cpu(const at::Tensor& tensor);

void add_cuda_operators(torch::Library& library);

}  // namespace lullwork
