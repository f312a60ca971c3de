// VulkanBackend implements each of the back end's operations as dispatches of the shaders.
#pragma once

#include "core/engine/vulkan/kernel_selector.h"

namespace lullwork::vulkan {

class VulkanBackend : public Backend {
 public:
  VulkanBackend(std::shared_ptr<const Context> context, const DeviceOptions& options, Shaders shaders,
                const Path& tuning_folder);

  const QueueStatistics& statistics() { return gpu_.queue().statistics(); }

  const Readiness& prepare(ElementType compute_type) override { return kernels_.prepare(compute_type); }
  void wait_until_idle() override { gpu_.queue().wait_until_idle(); }
  std::unique_ptr<DeviceTimer> start_timer() override;

  void renew_budget() override { gpu_.renew_budget(); }
  std::optional<int64_t> free_bytes() const override { return gpu_.pool().free_bytes(); }
  int64_t peak_bytes() const override { return gpu_.pool().peak_bytes(); }
  DeviceTensor allocate(const Shape& shape, ElementType type) override { return gpu_.allocate(shape, type); }
  void upload(const DeviceTensor& target, std::string_view bytes) override;
  void download(void* target, const DeviceTensor& source) override;

  void fill_zero(const DeviceTensor& target) override;
  void combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale, const DeviceTensor& second,
               double second_scale) override;
  void copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source, int64_t source_first,
                    int64_t count) override;
  void gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) override;
  void add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids,
                const DeviceTensor& order) override;
  void add_bias(const DeviceTensor& target, const DeviceTensor& bias) override;
  void add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) override;
  void add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) override;
  void dequantise_nf4(const DeviceTensor& target, const DeviceTensor& scales, const DeviceTensor& codes) override;

  void multiply(const Product& product) override;
  void normalise(const Norm& norm) override;
  void normalise_backward(const NormGradients& gradients) override;
  void rotate(const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions, bool backward) override;
  void activate(const DeviceTensor& output, Activation kind, const DeviceTensor& input,
                const DeviceTensor& up) override;
  void activate_backward(Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                         const DeviceTensor& output_gradient) override;
  AttentionOutput attend(const Attention& attention) override;
  AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                     const DeviceTensor& output_gradient) override;
  void cross_entropy(const DeviceTensor& losses, const DeviceTensor& logits, const DeviceTensor& targets,
                     double scale) override;
  void row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) override;
  void scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) override;
  void attend_to_cache(const CachedAttention& attention) override;
  void sample(const TokenSampling& sampling) override;
  void route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) override;
  void route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes,
                      const DeviceTensor& gates_gradient, const DeviceTensor& last_counts, double balance) override;
  void mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
                const DeviceTensor& gates) override;
  void mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                         const DeviceTensor& sorted, const ExpertRoutes& routes,
                         const DeviceTensor& output_gradient) override;

  void clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares, const Clipping& clipping) override;
  void adam_step(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) override;
  void muon_direction(const DeviceTensor& direction, const ParamGroup& param_group, const DeviceTensor& factor,
                      float momentum) override;
  void muon_step(const ParamGroup& param_group, const DeviceTensor& direction, const DeviceTensor& factor, float kept,
                 float rate) override;
  CodedTensor code_delta(const DeviceTensor& change) override;

 private:
  // Sums each chunk of the values, or of their squares, into one element of the target.
  void sum_chunks(const DeviceTensor& target, const DeviceTensor& values, int64_t chunk, double scale, bool squared,
                  bool accumulates);

  Gpu gpu_;
  KernelSelector kernels_;
};

}  // namespace lullwork::vulkan
