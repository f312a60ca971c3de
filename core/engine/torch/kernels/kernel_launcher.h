// KernelLauncher runs a kernel on the device that holds its tensors: on the CPU's threads, or through CUDA.
#pragma once

#ifdef LULLWORK_CUDA
#include <c10/cuda/CUDAGuard.h>
#endif

#include "core/engine/torch/kernels/cpu_threads.h"
#include "core/engine/torch/kernels/cuda_launch.h"
#include "core/engine/torch/torch_tensor.h"
#include "core/tensors/simd/cpu_lanes.h"

namespace lullwork::on_torch {

class KernelLauncher {
 public:
  explicit KernelLauncher(const at::Tensor& any) : device_(any.device()) {}
  explicit KernelLauncher(const DeviceTensor& any) : KernelLauncher(as_torch(any)) {}

  // Returns null for an undefined tensor. The device is checked, because a pointer into another device's memory would
  // crash the process.
  template <class Scalar = float>
  Scalar* data(const at::Tensor& tensor) const {
    if (!tensor.defined()) return nullptr;
    TORCH_CHECK(tensor.device() == device_, "A kernel on ", device_, " was given a tensor on ", tensor.device());
    TORCH_CHECK(tensor.is_contiguous(), "A kernel was given a tensor with gaps");
    return tensor.data_ptr<Scalar>();
  }
  template <class Scalar = float>
  Scalar* data(const DeviceTensor& tensor) const {
    return data<Scalar>(as_torch(tensor));
  }

  // `width` is roughly how many elements a row's loops run over.
  template <class Functor>
  void operator()(int64_t rows, int64_t width, const Functor& functor) const {
#ifdef LULLWORK_CUDA
    if (device_.is_cuda()) {
      const c10::cuda::CUDAGuard guard(device_);
      const int status = launch_on_cuda(functor, rows, width, c10::cuda::getCurrentCUDAStream().stream());
      C10_CUDA_CHECK(static_cast<cudaError_t>(status));
      return;
    }
#endif
    constexpr int64_t min_elements_per_thread = 16'384;
    parallel_for_on_cpu(rows, 1 + (min_elements_per_thread / width),
                        [&](int64_t first, int64_t end) { run_rows(functor, first, end); });
  }

 private:
  at::Device device_;
};

// Calls `body` with a value of the C++ type that matches `type`.
template <class Body>
void dispatch_type(ElementType type, const Body& body) {
  if (type == ElementType::bf16) return body(c10::BFloat16());
  if (type == ElementType::f16) return body(c10::Half());
  body(0.0F);
}

}  // namespace lullwork::on_torch
