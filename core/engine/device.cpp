#include "core/engine/device.h"

#include <ATen/Parallel.h>
#include <torch/version.h>
#ifdef LULLWORK_CUDA
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/cuda/CUDACachingAllocator.h>
#endif

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/jobs/model_layout.h"

namespace lullwork {
namespace {

constexpr int64_t cpu_micro_batch_tokens = 2048;
constexpr int64_t cpu_activation_bytes = 1'000'000'000;

#ifdef LULLWORK_CUDA
constexpr bool has_cuda = true;

int count_cuda_devices() { return c10::cuda::device_count(); }

Device open_cuda(int index) {
  if (index >= count_cuda_devices()) {
    fail("CUDA finds {} GPUs, so there is no cuda:{}. It needs an NVIDIA driver of version 580 or later.",
         count_cuda_devices(), index);
  }
  const cudaDeviceProp& card = *at::cuda::getDeviceProperties(static_cast<c10::DeviceIndex>(index));
  // Cards before the RTX 30 series only emulate bf16.
  return {.cuda_index = index,
          .name = card.name,
          .precision = card.major >= 8 ? Precision::bf16 : Precision::fp32,
          .micro_batch_tokens = 16384};
}

void limit_cuda_memory(int index, double share) {
  at::detail::getCUDAHooks().init();
  c10::cuda::CUDACachingAllocator::setMemoryFraction(share, static_cast<c10::DeviceIndex>(index));
}

void synchronise_cuda(int index) { at::detail::getCUDAHooks().deviceSynchronize(static_cast<c10::DeviceIndex>(index)); }
#else
constexpr bool has_cuda = false;

int count_cuda_devices() { return 0; }

void limit_cuda_memory(int /*index*/, double /*share*/) {}

void synchronise_cuda(int /*index*/) {}

Device open_cuda(int index) {
  fail("This trainer was built for the CPU alone, so it cannot use cuda:{}. Build it with ./run build --cuda.", index);
}
#endif

}  // namespace

Device open_device(const std::string& name) {
  if (name == "cpu") return {.name = "CPU", .micro_batch_tokens = cpu_micro_batch_tokens};
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    int index = -1;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, index).ptr == end && index >= 0) return open_cuda(index);
  }
  fail<UsageError>("There is no device \"{}\". Use cpu or cuda:N.", name);
}

int64_t micro_batch_rows(const Device& device, const ModelShape& shape) {
  int64_t rows = device.micro_batch_tokens / shape.context;
  // A PC that runs out of memory swaps or kills, and gives no error to halve on. Its fp32 takes twice bf16's room.
  if (!device.cuda_index) rows = std::min(rows, cpu_activation_bytes / (2 * row_activation_bytes(shape)));
  return std::max<int64_t>(1, rows);
}

void limit_memory(const Device& device, double share) {
  if (device.cuda_index) limit_cuda_memory(*device.cuda_index, share);
}

void wait_until_idle(const Device& device) {
  if (device.cuda_index) synchronise_cuda(*device.cuda_index);
}

const char* name_of(Precision precision) { return precision == Precision::bf16 ? "bf16" : "fp32"; }

bool built_with_cuda() { return has_cuda; }

int cuda_device_count() { return count_cuda_devices(); }

std::string libtorch_version() { return TORCH_VERSION; }

void set_cpu_threads(int threads) { at::set_num_threads(threads); }

}  // namespace lullwork
