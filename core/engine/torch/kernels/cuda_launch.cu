#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>

#include "core/engine/torch/kernels/cuda_launch.h"
#include "core/engine/torch/kernels/layer_arithmetic.h"
#include "core/engine/torch/kernels/nf4_arithmetic.h"
#include "core/engine/torch/kernels/step_arithmetic.h"
#include "core/tensors/codecs/block_coder.h"

namespace lullwork {
namespace {

constexpr int warp = 32;
constexpr int most_threads = 1024;

// One thread block computes one row. Neighbouring threads take neighbouring elements, so that their reads coalesce.
class GpuLanes {
 public:
  __device__ static bool is_first() { return threadIdx.x == 0; }

  template <class Body>
  __device__ static void each(int64_t count, Body body) {
#pragma unroll 4
    for (int at = threadIdx.x; at < static_cast<int>(count); at += blockDim.x) body(at);
  }

  template <class Body>
  __device__ static void each_in_groups(int64_t groups, int64_t size, Body body) {
    const auto divisor = static_cast<unsigned>(size);
    each(groups * size, [&](unsigned at) { body(at / divisor, at % divisor); });
  }

  template <class Term>
  __device__ static float sum(int64_t count, Term term) {
    return reduce(count, 0, term, [](float one, float other) { return one + other; });
  }

  template <class Term>
  __device__ static float largest(int64_t count, Term term) {
    return reduce(count, -INFINITY, term, [](float one, float other) { return fmaxf(one, other); });
  }

 private:
  template <class Join>
  __device__ static float across_warp(float value, Join join) {
    for (int apart = warp / 2; apart > 0; apart /= 2) value = join(value, __shfl_xor_sync(~0U, value, apart));
    return value;
  }

  // Reduces across the thread block. Every thread gets the result, and none goes on before all have arrived here.
  template <class Term, class Join>
  __device__ static float reduce(int64_t count, float start, Term term, Join join) {
    __shared__ float by_warp[most_threads / warp];
    float own = start;
    each(count, [&](int64_t at) { own = join(own, term(at)); });
    own = across_warp(own, join);
    // Other threads may still be reading the shared memory of the previous reduction.
    __syncthreads();
    if (blockDim.x == warp) return own;
    const unsigned lane = threadIdx.x % warp;
    if (lane == 0) by_warp[threadIdx.x / warp] = own;
    __syncthreads();
    return across_warp(lane < blockDim.x / warp ? by_warp[lane] : start, join);
  }
};

template <class Arithmetic>
__global__ void __launch_bounds__(most_threads) row_for_each_block(const Arithmetic arithmetic) {
  arithmetic(GpuLanes(), blockIdx.x);
}

}  // namespace

template <class Arithmetic>
int launch_on_cuda(const Arithmetic& arithmetic, int64_t rows, int64_t width, void* stream) {
  constexpr int64_t numbers_a_thread = 4;
  const int64_t threads = std::clamp<int64_t>(width / (numbers_a_thread * warp) * warp, warp, most_threads);
  row_for_each_block<<<static_cast<unsigned>(rows), static_cast<unsigned>(threads), 0,
                       static_cast<cudaStream_t>(stream)>>>(arithmetic);
  return cudaGetLastError();
}

#define LULLWORK_ON_CUDA(Arithmetic) template int launch_on_cuda(const Arithmetic&, int64_t, int64_t, void*)
#define LULLWORK_ON_CUDA_IN_EACH_TYPE(Arithmetic) \
  LULLWORK_ON_CUDA(Arithmetic<float>);            \
  LULLWORK_ON_CUDA(Arithmetic<c10::BFloat16>);    \
  LULLWORK_ON_CUDA(Arithmetic<c10::Half>)

LULLWORK_ON_CUDA_IN_EACH_TYPE(NormForward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(NormBackward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(Rotate);
LULLWORK_ON_CUDA_IN_EACH_TYPE(SwigluForward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(SwigluBackward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(CrossEntropy);
LULLWORK_ON_CUDA_IN_EACH_TYPE(AdamStep);
LULLWORK_ON_CUDA_IN_EACH_TYPE(MuonStep);
LULLWORK_ON_CUDA_IN_EACH_TYPE(WidenNf4);
LULLWORK_ON_CUDA(MuonDirection);
LULLWORK_ON_CUDA(BlockCoder);

}  // namespace lullwork
