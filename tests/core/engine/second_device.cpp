#include "tests/core/engine/second_device.h"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>

#include "core/engine/torch/torch_backend.h"
#include "tests/core/engine/second_device_operators.h"

namespace lullwork {
namespace {

constexpr c10::DeviceType kind = c10::DeviceType::PrivateUse1;
// The CPU does the arithmetic, and its own copies are no part of what is tested.
thread_local bool is_computing = false;

class Allocator : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    SecondDevice& device = second_device();
    const int64_t wanted = device.in_use + static_cast<int64_t>(bytes);
    if (wanted > std::min(device.capacity, device.pool_limit)) {
      ++device.refusals;
      C10_THROW_ERROR(OutOfMemoryError, "The second device is full.");
    }
    device.in_use += static_cast<int64_t>(bytes);
    device.peak = std::max<int64_t>(device.peak, wanted);
    auto* const block = new Block{c10::alloc_cpu(bytes), static_cast<int64_t>(bytes)};
    return {block->memory, block, release, {kind, 0}};
  }
  void copy_data(void* target, const void* source, size_t bytes) const override {
    default_copy_data(target, source, bytes);
  }

 private:
  struct Block {
    void* memory;
    int64_t bytes;
  };

  static void release(void* context) {
    const std::unique_ptr<Block> block(static_cast<Block*>(context));
    second_device().in_use -= block->bytes;
    c10::free_cpu(block->memory);
  }
};

struct Guard : c10::impl::NoOpDeviceGuardImpl<kind> {
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return getDevice(); }
  c10::Device getDevice() const override { return {kind, 0}; }
  c10::Stream getStream(c10::Device /*device*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, {kind, 0});
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
};

struct Hooks : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

Allocator allocator;
constexpr c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                 std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/,
                 std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &allocator, keys, type.value_or(at::kFloat), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides, std::optional<at::ScalarType> type,
                         std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                         std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, &allocator, keys, type.value_or(at::kFloat));
}

at::Tensor copy(const at::Tensor& source, const at::Tensor& target, bool non_blocking) {
  if (!is_computing && (target.is_cpu() || (source.is_cpu() && !non_blocking))) ++second_device().waits;
  seen_from_cpu(target).copy_(seen_from_cpu(source));
  return target;
}

at::Tensor copy_and_resize(const at::Tensor& source, const at::Tensor& target) {
  if (target.sizes() != source.sizes()) {
    const at::Tensor room = empty(source.sizes(), target.scalar_type(), {}, {}, {}, {});
    target.unsafeGetTensorImpl()->set_storage_keep_dtype(room.storage());
    target.unsafeGetTensorImpl()->set_sizes_contiguous(source.sizes());
  }
  return copy(source, target, true);
}

void refuse_cpu_tensors(const c10::OperatorHandle& operation, const c10::IValue& argument) {
  if (argument.isList()) {
    for (const c10::IValue& member : argument.toListRef()) refuse_cpu_tensors(operation, member);
  }
  if (!argument.isTensor() || !argument.toTensor().defined()) return;
  // A GPU takes a single number from the CPU too.
  const at::Tensor& tensor = argument.toTensor();
  TORCH_CHECK(!tensor.is_cpu() || tensor.dim() == 0, operation.schema().name(), " got tensors on two devices");
}

void fail_if_told() {
  const SecondDevice& device = second_device();
  if (device.failure == CudaStatus::success) return;
  TORCH_CHECK(!device.fails_in_cublas, "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED");
  throw c10::AcceleratorError({__func__, __FILE__, __LINE__}, static_cast<int32_t>(device.failure), "CUDA error");
}

void compute_on_cpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  fail_if_told();
  for (const c10::IValue& argument : torch::jit::last(*stack, operation.schema().arguments().size()))
    refuse_cpu_tensors(operation, argument);
  // The host needs the number, or the size of the result.
  for (const char* name : {"aten::_local_scalar_dense", "aten::nonzero", "aten::masked_select", "aten::equal"})
    second_device().waits += operation.schema().name() == name ? 1 : 0;
  struct Computing {
    bool before = std::exchange(is_computing, true);
    ~Computing() { is_computing = before; }
  };
  const Computing computing;
  at::native::cpu_fallback(operation, stack, /*error_on_views=*/true);
}

class Driver final : public GpuDriver {
 public:
  bool has_flash_attention() const override { return device_.has_flash_attention; }
  void begin_operation() override {}
  void wait_until_idle() override { ++device_.waits; }
  std::unique_ptr<DeviceTimer> start_timer() override { return nullptr; }
  CudaStatus sticky_error() override { return device_.fails_in_cublas ? device_.failure : CudaStatus::success; }
  void release_unused_memory() override {}
  MemoryReading read_memory() const override {
    MemoryReading reading = device_.reading;
    reading.pool = device_.in_use;
    reading.free -= device_.in_use;
    return reading;
  }
  PoolUsage pool_usage() const override { return {device_.in_use, device_.peak}; }
  void limit_pool(int64_t bytes) override { device_.pool_limit = bytes; }

 private:
  SecondDevice& device_ = second_device();
};

struct Registration {
  Registration() {
    c10::impl::DeviceGuardImplRegistrar(kind, &guard);
    at::RegisterPrivateUse1HooksInterface(&hooks);
    c10::register_privateuse1_backend("second");
    c10::SetAllocator(kind, &allocator);
    own.impl("empty.memory_format", empty);
    own.impl("empty_strided", empty_strided);
    own.impl("_copy_from", copy);
    own.impl("_copy_from_and_resize", copy_and_resize);
    own.impl("view", at::native::view);
    own.impl("unfold", at::native::unfold);
    own.impl("as_strided", at::native::as_strided_tensorimpl);
    own.impl("_reshape_alias", at::native::_reshape_alias);
    add_cuda_operators(own);
    rest.fallback(torch::CppFunction::makeFromBoxedFunction<compute_on_cpu>());
  }

  Guard guard;
  Hooks hooks;
  torch::Library own{torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__};
  torch::Library rest{torch::Library::IMPL, "_", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__};
};

void register_second_device() {
  // libtorch's own threads may use it until the process ends.
  [[maybe_unused]] static const Registration* const registration = new Registration();
}

}  // namespace

SecondDevice& second_device() {
  static SecondDevice device;
  return device;
}

Device open_second_device(const DeviceOptions& options) {
  register_second_device();
  return {.backend = std::make_shared<TorchBackend>(c10::Device(kind, 0), std::make_unique<Driver>(), options,
                                                    /*has_tf32=*/false),
          .name = "The second device",
          .is_gpu = true,
          .precision = options.precision.value_or(Precision::fp32)};
}

void add_a_cpu_tensor_to_one_of_its_own() {
  register_second_device();
  at::ones({2}, at::Device(kind, 0)).add(at::ones({2}));
}

}  // namespace lullwork
