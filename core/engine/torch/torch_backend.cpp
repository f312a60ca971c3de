#include "core/engine/torch/torch_backend.h"

#include <c10/core/InferenceMode.h>
#include <c10/util/Exception.h>

#include <algorithm>
#include <array>

#include "core/engine/torch/attention.h"
#include "core/engine/torch/elementwise.h"
#include "core/engine/torch/experts.h"
#include "core/engine/torch/kernel_checks.h"
#include "core/engine/torch/kernels/codecs.h"
#include "core/engine/torch/kernels/layers.h"
#include "core/engine/torch/kernels/matmul.h"
#include "core/engine/torch/kernels/optimisers.h"
#include "core/engine/torch/kernels/sampling.h"

namespace lullwork {
namespace {

// A reset by Windows' watchdog, a driver update and waking from sleep show as these errors. An illegal address is not
// among them, because that is a bug in the program.
bool means_lost_device(CudaStatus status) {
  using enum CudaStatus;
  constexpr std::array lost = {devices_unavailable, no_device, uncorrectable_memory, launch_timeout, context_destroyed,
                               launch_failure,      unknown};
  return std::ranges::find(lost, status) != lost.end();
}

}  // namespace

TorchBackend::TorchBackend(c10::Device device, std::unique_ptr<GpuDriver> driver, const DeviceOptions& options,
                           bool has_tf32)
    : device_(device), driver_(std::move(driver)), options_(options), has_tf32_(has_tf32) {
  renew_budget();
}

template <class Body>
auto TorchBackend::run_operation(const Body& body) {
  const c10::InferenceMode without_autograd;
  try {
    if (driver_) driver_->begin_operation();
    return body();
  } catch (const c10::Error&) {
    rethrow_translated();
  }
}

void TorchBackend::rethrow_translated() const {
  try {
    throw;
  } catch (const c10::OutOfMemoryError&) {
    throw OutOfDeviceMemory("The GPU has too little free memory.");
  } catch (const c10::Error& error) {
    const std::string_view message = error.what_without_backtrace();
    const std::string_view summary = message.substr(0, message.find('\n'));
    const auto mentions = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (mentions("DefaultCPUAllocator")) throw std::bad_alloc();
    const auto* const coded = dynamic_cast<const c10::AcceleratorError*>(&error);
    CudaStatus status = driver_ ? driver_->sticky_error() : CudaStatus::success;
    if (status == CudaStatus::success && coded != nullptr) status = static_cast<CudaStatus>(coded->get_error_code());
    if (means_lost_device(status)) fail<DeviceReset>("The driver has reset the GPU or let go of it ({}).", summary);
    // CUDA and cuBLAS allocate outside libtorch's pool when they load a kernel or create a handle.
    if (status == CudaStatus::out_of_memory || mentions("CUBLAS_STATUS_ALLOC_FAILED"))
      throw OutOfDeviceMemory("The GPU has too little free memory for CUDA's own use.");
    fail("libtorch failed on {}: {}", device_.str(), summary);
  }
}

void TorchBackend::guarded(const std::function<void()>& action) {
  try {
    action();
  } catch (const c10::Error&) {
    rethrow_translated();
  }
}

const Readiness& TorchBackend::prepare(ElementType compute_type) {
  if (!prepared_.contains(compute_type)) {
    prepared_[compute_type] = check_device(compute_type);
    // The libraries and kernels that are loaded by now have taken memory outside the pool.
    renew_budget();
  }
  const Prepared& prepared = prepared_.at(compute_type);
  kernels_ = prepared.kernels;
  return prepared.readiness;
}

TorchBackend::Prepared TorchBackend::check_device(ElementType compute_type) {
  Prepared prepared;
  Readiness& readiness = prepared.readiness;
  kernels_ = {};
  if (driver_) {
    readiness.checks.push_back(check_libraries(*this, compute_type));
    readiness.fault = first_failure(readiness.checks);
  }
  if (options_.plain || !readiness.fault.empty()) return prepared;

  const bool is_16_bit = compute_type != ElementType::f32;
  const KernelCheckSettings settings{.compute_type = compute_type,
                                     .has_reduced_precision = is_16_bit || has_tf32_,
                                     .has_flash_attention = is_16_bit && driver_ && driver_->has_flash_attention()};
  const std::vector<KernelCheck> checks = check_kernels(*this, settings, [&](KernelSet set) { kernels_ = set; });
  for (const KernelCheck& result : checks) readiness.checks.push_back(result.check);
  prepared.kernels = passed_kernels(checks);
  if (driver_) {
    readiness.choice = prepared.kernels.has(Kernel::flash_attention)
                           ? "Attention runs on FlashAttention."
                           : "Attention runs on libtorch's memory-efficient kernels.";
  }
  if (const std::string failure = first_failure(readiness.checks); !failure.empty())
    readiness.fallback = formatted("libtorch's plain operations stand in for each kernel that failed ({}).", failure);
  return prepared;
}

void TorchBackend::wait_until_idle() {
  if (driver_) run_operation([&] { driver_->wait_until_idle(); });
}

std::unique_ptr<DeviceTimer> TorchBackend::start_timer() {
  return driver_ ? run_operation([&] { return driver_->start_timer(); }) : nullptr;
}

void TorchBackend::renew_budget() {
  if (!driver_) return;
  guarded([&] {
    driver_->release_unused_memory();
    budget_ = tensor_budget(options_.memory, driver_->read_memory());
    driver_->limit_pool(budget_);
  });
}

std::optional<int64_t> TorchBackend::free_bytes() const {
  if (!driver_) return std::nullopt;
  return std::max<int64_t>(0, budget_ - driver_->pool_usage().allocated);
}

int64_t TorchBackend::peak_bytes() const { return driver_ ? driver_->pool_usage().peak : 0; }

DeviceTensor TorchBackend::allocate(const Shape& shape, ElementType type) {
  return run_operation([&] { return on_torch::allocate(device_, shape, type); });
}

DeviceTensor TorchBackend::borrow(const StoredTensor& stored) {
  return device_.is_cpu() ? run_operation([&] { return on_torch::borrow(stored); }) : DeviceTensor();
}

void TorchBackend::upload(const DeviceTensor& target, std::string_view bytes) {
  run_operation([&] { on_torch::upload(target, bytes); });
}

void TorchBackend::download(void* target, const DeviceTensor& source) {
  run_operation([&] { on_torch::download(target, source); });
}

void TorchBackend::fill_zero(const DeviceTensor& target) {
  run_operation([&] { on_torch::fill_zero(target); });
}

void TorchBackend::combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale,
                           const DeviceTensor& second, double second_scale) {
  run_operation([&] { on_torch::combine(target, first, first_scale, second, second_scale); });
}

void TorchBackend::copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source,
                                int64_t source_first, int64_t count) {
  run_operation([&] { on_torch::copy_columns(target, target_first, source, source_first, count); });
}

void TorchBackend::gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) {
  run_operation([&] { on_torch::gather_rows(target, table, ids); });
}

void TorchBackend::add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids,
                            const DeviceTensor& /*order*/) {
  run_operation([&] { on_torch::add_rows(table, rows, ids); });
}

void TorchBackend::add_bias(const DeviceTensor& target, const DeviceTensor& bias) {
  run_operation([&] { on_torch::add_bias(target, bias); });
}

void TorchBackend::add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) {
  run_operation([&] { on_torch::add_column_sums(target, rows); });
}

void TorchBackend::add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) {
  run_operation([&] { on_torch::add_sum(total, values, scale, squared); });
}

void TorchBackend::dequantise_nf4(const DeviceTensor& target, const DeviceTensor& scales, const DeviceTensor& codes) {
  run_operation([&] { on_torch::dequantise_nf4(kernels_, target, scales, codes); });
}

void TorchBackend::multiply(const Product& product) {
  run_operation([&] { on_torch::multiply(kernels_, product); });
}

void TorchBackend::normalise(const Norm& norm) {
  run_operation([&] { on_torch::normalise(kernels_, norm); });
}

void TorchBackend::normalise_backward(const NormGradients& gradients) {
  run_operation([&] { on_torch::normalise_backward(kernels_, gradients); });
}

void TorchBackend::rotate(const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
                          bool backward) {
  run_operation([&] { on_torch::rotate(kernels_, heads, table, positions, backward); });
}

void TorchBackend::activate(const DeviceTensor& output, Activation kind, const DeviceTensor& input,
                            const DeviceTensor& up) {
  run_operation([&] { on_torch::activate(kernels_, output, kind, input, up); });
}

void TorchBackend::activate_backward(Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                                     const DeviceTensor& output_gradient) {
  run_operation([&] { on_torch::activate_backward(kernels_, kind, input, up, output_gradient); });
}

AttentionOutput TorchBackend::attend(const Attention& attention) {
  return run_operation([&] { return on_torch::attend(kernels_, attention); });
}

AttentionGradients TorchBackend::attend_backward(const Attention& attention, const AttentionOutput& attended,
                                                 const DeviceTensor& output_gradient) {
  return run_operation([&] { return on_torch::attend_backward(attention, attended, output_gradient); });
}

void TorchBackend::cross_entropy(const DeviceTensor& losses, const DeviceTensor& logits, const DeviceTensor& targets,
                                 double scale) {
  run_operation([&] { on_torch::cross_entropy(kernels_, losses, logits, targets, scale); });
}

void TorchBackend::row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) {
  run_operation([&] { on_torch::row_argmax(values, columns, logits); });
}

void TorchBackend::scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) {
  run_operation([&] { on_torch::scatter_rows(table, rows, ids); });
}

void TorchBackend::attend_to_cache(const CachedAttention& attention) {
  run_operation([&] { on_torch::attend_to_cache(kernels_, attention); });
}

void TorchBackend::sample(const TokenSampling& sampling) {
  run_operation([&] { on_torch::sample(kernels_, sampling); });
}

void TorchBackend::route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) {
  run_operation([&] { on_torch::route(routes, counts, logits); });
}

void TorchBackend::route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes,
                                  const DeviceTensor& gates_gradient, const DeviceTensor& last_counts, double balance) {
  run_operation([&] { on_torch::route_backward(logits_gradient, routes, gates_gradient, last_counts, balance); });
}

void TorchBackend::mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
                            const DeviceTensor& gates) {
  run_operation([&] { on_torch::mix_rows(target, sorted, places, gates); });
}

void TorchBackend::mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                                     const DeviceTensor& sorted, const ExpertRoutes& routes,
                                     const DeviceTensor& output_gradient) {
  run_operation([&] { on_torch::mix_rows_backward(sorted_gradient, gates_gradient, sorted, routes, output_gradient); });
}

void TorchBackend::clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares,
                               const Clipping& clipping) {
  run_operation([&] { on_torch::clip_factor(factor, summed_squares, clipping); });
}

void TorchBackend::adam_step(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) {
  run_operation([&] { on_torch::adam_step(kernels_, param_group, factor, rates); });
}

void TorchBackend::muon_direction(const DeviceTensor& direction, const ParamGroup& param_group,
                                  const DeviceTensor& factor, float momentum) {
  run_operation([&] { on_torch::muon_direction(kernels_, direction, param_group, factor, momentum); });
}

void TorchBackend::muon_step(const ParamGroup& param_group, const DeviceTensor& direction, const DeviceTensor& factor,
                             float kept, float rate) {
  run_operation([&] { on_torch::muon_step(kernels_, param_group, direction, factor, kept, rate); });
}

CodedTensor TorchBackend::code_delta(const DeviceTensor& change) {
  return run_operation([&] { return on_torch::code_delta(kernels_, change); });
}

}  // namespace lullwork
