// This file is the CUDA half of torch_device.h. It opens an NVIDIA GPU, and manages its memory and its stream.
#include <ATen/Context.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/native/transformers/cuda/sdp_utils.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/version.h>

#include <array>

#include "core/architecture/cuda_context.h"
#include "core/engine/torch/kernel_checks.h"
#include "core/engine/torch/torch_backend.h"
#include "core/engine/torch/torch_device.h"

namespace lullwork {
namespace {

namespace caching_allocator = c10::cuda::CUDACachingAllocator;

constexpr bool is_status(CudaStatus ours, cudaError_t theirs) { return static_cast<int>(ours) == theirs; }
static_assert(is_status(CudaStatus::out_of_memory, cudaErrorMemoryAllocation) &&
              is_status(CudaStatus::devices_unavailable, cudaErrorDevicesUnavailable) &&
              is_status(CudaStatus::no_device, cudaErrorNoDevice) &&
              is_status(CudaStatus::uncorrectable_memory, cudaErrorECCUncorrectable) &&
              is_status(CudaStatus::launch_timeout, cudaErrorLaunchTimeout) &&
              is_status(CudaStatus::context_destroyed, cudaErrorContextIsDestroyed) &&
              is_status(CudaStatus::launch_failure, cudaErrorLaunchFailure) &&
              is_status(CudaStatus::unknown, cudaErrorUnknown));

// A CudaEvent marks a point in the GPU's stream. Waiting for an event that was never recorded returns at once.
class CudaEvent {
 public:
  explicit CudaEvent(unsigned flags = cudaEventBlockingSync | cudaEventDisableTiming) {
    C10_CUDA_CHECK(cudaEventCreateWithFlags(&event_, flags));
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() { cudaEventDestroy(event_); }

  void record(c10::DeviceIndex gpu) { C10_CUDA_CHECK(cudaEventRecord(event_, c10::cuda::getCurrentCUDAStream(gpu))); }
  cudaEvent_t handle() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

class EventTimer final : public DeviceTimer {
 public:
  explicit EventTimer(c10::DeviceIndex gpu) : gpu_(gpu) { start_.record(gpu_); }

  void stop() override {
    end_.record(gpu_);
    is_stopped_ = true;
  }

  std::optional<double> seconds() override {
    if (!is_stopped_) return std::nullopt;
    float milliseconds = 0;
    if (cudaEventElapsedTime(&milliseconds, start_.handle(), end_.handle()) == cudaSuccess) return milliseconds / 1e3;
    // The error is cleared, or libtorch would blame its next kernel for "not ready". A sticky error comes back in the
    // next operation.
    static_cast<void>(cudaGetLastError());
    return std::nullopt;
  }

 private:
  c10::DeviceIndex gpu_;
  CudaEvent start_{cudaEventDefault};
  CudaEvent end_{cudaEventDefault};
  bool is_stopped_ = false;
};

class CudaDriver final : public GpuDriver {
 public:
  // The GPU must be CUDA's current device.
  CudaDriver(c10::DeviceIndex gpu, const cudaDeviceProp& card) : gpu_(gpu), card_(card) {}

  // libtorch for Windows is built without FlashAttention.
  bool has_flash_attention() const override { return card_.major >= 8 && sdp::is_flash_attention_available(); }

  // CUDA queues about a thousand launches, and a thread that launches more is held inside the driver, where the flag
  // for blocking waits is not promised to apply. So the host sleeps on an event once it is a few hundred operations
  // ahead. The GPU still has all of those to work on.
  void begin_operation() override {
    c10::cuda::set_device(gpu_);
    constexpr size_t operations_per_event = 64;
    if (++operations_ % operations_per_event != 0) return;
    CudaEvent& oldest = events_.at(operations_ / operations_per_event % events_.size());
    C10_CUDA_CHECK(cudaEventSynchronize(oldest.handle()));
    oldest.record(gpu_);
  }

  void wait_until_idle() override { c10::cuda::getCurrentCUDAStream(gpu_).synchronize(); }
  std::unique_ptr<DeviceTimer> start_timer() override { return std::make_unique<EventTimer>(gpu_); }

  CudaStatus sticky_error() override {
    const cudaError_t status = cudaDeviceSynchronize();
    static_cast<void>(cudaGetLastError());
    return static_cast<CudaStatus>(status);
  }

  void release_unused_memory() override { caching_allocator::emptyCache(); }

  MemoryReading read_memory() const override {
    c10::cuda::set_device(gpu_);
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    // CUDA does not report how much memory its own context takes. The free memory excludes the context already, so this
    // estimate matters only against the user's limit.
    return {.total = static_cast<int64_t>(total),
            .free = static_cast<int64_t>(free),
            .pool = caching_allocator::getDeviceStats(gpu_).reserved_bytes[0].current,
            .overhead = cuda_context_bytes};
  }

  PoolUsage pool_usage() const override {
    const auto stats = caching_allocator::getDeviceStats(gpu_);
    return {.allocated = stats.allocated_bytes[0].current, .peak = stats.reserved_bytes[0].peak};
  }

  void limit_pool(int64_t bytes) override {
    caching_allocator::setMemoryFraction(static_cast<double>(bytes) / static_cast<double>(card_.totalGlobalMem), gpu_);
  }

 private:
  c10::DeviceIndex gpu_;
  const cudaDeviceProp& card_;
  size_t operations_ = 0;
  std::array<CudaEvent, 8> events_;
};

void start_cuda(c10::DeviceIndex gpu) {
  at::Context& context = at::globalContext();
  context.lazyInitDevice(at::kCUDA);
  context.setAllowTF32CuBLAS(true);
  // cuBLAS could otherwise add the partial sums of a long product in 16 bits.
  context.setAllowFP16ReductionCuBLAS(false);
  context.setAllowBF16ReductionCuBLAS(false);
  c10::cuda::set_device(gpu);
  // By default a CPU core spins for as long as the host waits for the GPU.
  C10_CUDA_CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

Device open_card(c10::DeviceIndex gpu, const DeviceOptions& options) {
  start_cuda(gpu);
  const cudaDeviceProp& card = *at::cuda::getDeviceProperties(gpu);
  int driver = 0;
  C10_CUDA_CHECK(cudaDriverGetVersion(&driver));
  // Cards before the RTX 30 series only emulate bf16, and libtorch has no attention in it for them.
  const bool is_recent = card.major >= 8;
  if (!is_recent && options.precision == Precision::bf16) fail("The {} has no bf16. Use fp16 or fp32.", card.name);
  Device device{
      .backend = std::make_shared<TorchBackend>(c10::Device(c10::kCUDA, gpu), std::make_unique<CudaDriver>(gpu, card),
                                                options, is_recent),
      .name = card.name,
      .details = formatted("sm_{}{}, {}, a driver for CUDA {}.{}", card.major, card.minor,
                           as_size(static_cast<int64_t>(card.totalGlobalMem)), driver / 1000, driver % 1000 / 10),
      .is_gpu = true,
      .precision = options.precision.value_or(is_recent ? Precision::bf16 : Precision::fp16),
      .has_tf32 = is_recent,
      .micro_batch_tokens = gpu_micro_batch_tokens,
      .max_logits = gpu_logits};
  if (!options.precision && !is_recent && is_slower_in_fp16(*device.backend)) device.precision = Precision::fp32;
  return device;
}

}  // namespace

Device open_cuda(int index, const DeviceOptions& options) {
  if (index >= cuda_device_count()) {
    fail("CUDA finds {} GPUs, so there is no cuda:{}. It needs an NVIDIA driver of version 580 or later.",
         cuda_device_count(), index);
  }
  try {
    return open_card(static_cast<c10::DeviceIndex>(index), options);
  } catch (const c10::Error& error) {
    const auto* const coded = dynamic_cast<const c10::AcceleratorError*>(&error);
    if (coded != nullptr && coded->get_error_code() == cudaErrorMemoryAllocation)
      fail<OutOfDeviceMemory>("cuda:{} has too little free memory to start CUDA.", index);
    fail("CUDA cannot start on cuda:{}: {}", index, error.what_without_backtrace());
  }
}

bool built_with_cuda() { return true; }

int cuda_device_count() { return c10::cuda::device_count(); }

std::string torch_libraries() {
  const at::CUDAHooksInterface& hooks = at::detail::getCUDAHooks();
  if (!hooks.hasCuDNN()) return "libtorch " TORCH_VERSION;
  // This calls into cuDNN, so it shows without a GPU whether the parts of cuDNN that libtorch loads are there.
  const int64_t cudnn = hooks.versionRuntimeCuDNN();
  return formatted("libtorch {}, cuDNN {}.{}.{}", TORCH_VERSION, cudnn / 10'000, cudnn / 100 % 100, cudnn % 100);
}

}  // namespace lullwork
