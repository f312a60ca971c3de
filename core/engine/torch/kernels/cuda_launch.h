// This function launches a kernel on a GPU, with one thread block for each row.
#pragma once

#include <cstdint>

namespace lullwork {

// `width` is how far the kernel's loops run, and `stream` is a cudaStream_t. The result is a cudaError_t.
template <class Functor>
int launch_on_cuda(const Functor& functor, int64_t rows, int64_t width, void* stream);

}  // namespace lullwork
