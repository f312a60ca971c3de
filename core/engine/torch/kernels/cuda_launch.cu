#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>

#include "core/engine/torch/kernels/cuda_launch.h"
#include "core/engine/torch/kernels/layer_kernels.h"
#include "core/engine/torch/kernels/nf4_kernel.h"
#include "core/engine/torch/kernels/optimiser_kernels.h"
#include "core/engine/torch/kernels/sampling_kernels.h"
#include "core/tensors/codecs/block_coder.h"

namespace lullwork {
namespace {

constexpr int warp_size = 32;
constexpr int max_threads = 1024;

// One thread block computes one row. Neighbouring threads take neighbouring elements, so that their reads coalesce.
class GpuLanes {
 public:
  __device__ static bool is_first() { return threadIdx.x == 0; }

  template <class Body>
  __device__ static void each(int64_t count, Body body) {
#pragma unroll 4
    for (int i = threadIdx.x; i < static_cast<int>(count); i += blockDim.x) body(i);
  }

  template <class Body>
  __device__ static void each_in_groups(int64_t groups, int64_t size, Body body) {
    const auto divisor = static_cast<unsigned>(size);
    each(groups * size, [&](unsigned i) { body(i / divisor, i % divisor); });
  }

  template <class Body>
  __device__ static void each_with_own_sum(int64_t count, Body body) {
    each(count, body);
  }

  template <class Term>
  __device__ static float own_sum(int64_t count, Term term) {
    float total = 0;
    for (int i = 0; i < static_cast<int>(count); ++i) total += term(i);
    return total;
  }

  template <class Term>
  __device__ static float sum(int64_t count, Term term) {
    return reduce(count, 0, term, [](float a, float b) { return a + b; });
  }

  template <class Term>
  __device__ static float largest(int64_t count, Term term) {
    return reduce(count, -INFINITY, term, [](float a, float b) { return fmaxf(a, b); });
  }

 private:
  template <class Op>
  __device__ static float warp_reduce(float value, Op op) {
    for (int lane_mask = warp_size / 2; lane_mask > 0; lane_mask /= 2)
      value = op(value, __shfl_xor_sync(~0U, value, lane_mask));
    return value;
  }

  // Reduces across the thread block. Every thread gets the result, and none goes on before all have arrived here.
  template <class Term, class Op>
  __device__ static float reduce(int64_t count, float identity, Term term, Op op) {
    __shared__ float warp_results[max_threads / warp_size];
    float partial = identity;
    each(count, [&](int64_t i) { partial = op(partial, term(i)); });
    partial = warp_reduce(partial, op);
    // Other threads may still be reading the shared memory of the previous reduction.
    __syncthreads();
    if (blockDim.x == warp_size) return partial;
    const unsigned lane = threadIdx.x % warp_size;
    if (lane == 0) warp_results[threadIdx.x / warp_size] = partial;
    __syncthreads();
    return warp_reduce(lane < blockDim.x / warp_size ? warp_results[lane] : identity, op);
  }
};

template <class Functor>
__global__ void __launch_bounds__(max_threads) row_kernel(const Functor functor) {
  functor(GpuLanes(), blockIdx.x);
}

}  // namespace

template <class Functor>
int launch_on_cuda(const Functor& functor, int64_t rows, int64_t width, void* stream) {
  constexpr int64_t elements_per_thread = 4;
  const int64_t threads =
      std::clamp<int64_t>(width / (elements_per_thread * warp_size) * warp_size, warp_size, max_threads);
  row_kernel<<<static_cast<unsigned>(rows), static_cast<unsigned>(threads), 0, static_cast<cudaStream_t>(stream)>>>(
      functor);
  return cudaGetLastError();
}

#define LULLWORK_ON_CUDA(Functor) template int launch_on_cuda(const Functor&, int64_t, int64_t, void*)
#define LULLWORK_ON_CUDA_IN_EACH_TYPE(Functor) \
  LULLWORK_ON_CUDA(Functor<float>);            \
  LULLWORK_ON_CUDA(Functor<c10::BFloat16>);    \
  LULLWORK_ON_CUDA(Functor<c10::Half>)

LULLWORK_ON_CUDA_IN_EACH_TYPE(NormForward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(NormBackward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(RopeKernel);
LULLWORK_ON_CUDA_IN_EACH_TYPE(SwigluForward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(SwigluBackward);
LULLWORK_ON_CUDA_IN_EACH_TYPE(CrossEntropy);
LULLWORK_ON_CUDA_IN_EACH_TYPE(AdamStep);
LULLWORK_ON_CUDA_IN_EACH_TYPE(MuonStep);
LULLWORK_ON_CUDA_IN_EACH_TYPE(DequantiseNf4);
LULLWORK_ON_CUDA_IN_EACH_TYPE(AttendToCache);
LULLWORK_ON_CUDA(SampleToken);
LULLWORK_ON_CUDA(MuonDirection);
LULLWORK_ON_CUDA(BlockCoder);

}  // namespace lullwork
