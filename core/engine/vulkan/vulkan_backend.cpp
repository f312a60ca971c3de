#include "core/engine/vulkan/vulkan_backend.h"

#include <cstring>

#include "core/tensors/codecs/block_coder.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork::vulkan {
namespace {

constexpr ElementType f32 = ElementType::f32;
// One workgroup sums this many values.
constexpr int64_t sum_chunk = 8192;

class QueueTimer : public DeviceTimer {
 public:
  explicit QueueTimer(Queue& queue) : queue_(queue), start_(queue.timestamp()) {}

  void stop() override { end_ = queue_.timestamp(); }
  std::optional<double> seconds() override {
    queue_.poll();
    const std::optional<double> start = *start_;
    const std::optional<double> end = *end_;
    return start && end ? std::optional(*end - *start) : std::nullopt;
  }

 private:
  Queue& queue_;
  Queue::Timestamp start_;
  Queue::Timestamp end_;
};

Grid elementwise_grid(const DeviceTensor& tensor, double accesses = 3) {
  return Gpu::elementwise_grid(tensor.count(), accesses);
}

// Returns the grid for a shader in which each thread takes a token.
Grid token_grid(const DeviceTensor& logits) {
  constexpr int64_t threads = 64;
  return {ceil_div(logits.size(0), threads), threads, elementwise_grid(logits, 8).cost};
}

}  // namespace

VulkanBackend::VulkanBackend(std::shared_ptr<const Context> context, const DeviceOptions& options, Shaders shaders,
                             const Path& tuning_folder)
    : gpu_(std::move(context), options.memory, shaders), kernels_(*this, gpu_, options, tuning_folder) {}

std::unique_ptr<DeviceTimer> VulkanBackend::start_timer() {
  // Only a card with memory of its own can spill into the PC's slower memory, which is what the timer detects.
  if (gpu_.physical().card.kind != CardKind::discrete || gpu_.physical().timestamp_bits == 0) return nullptr;
  return std::make_unique<QueueTimer>(gpu_.queue());
}

void VulkanBackend::upload(const DeviceTensor& target, std::string_view bytes) {
  gpu_.queue().upload(region_of(target), bytes);
}

void VulkanBackend::download(void* target, const DeviceTensor& source) {
  gpu_.queue().download(target, region_of(source));
}

void VulkanBackend::fill_zero(const DeviceTensor& target) { combine(target, {}, 0, {}, 0); }

void VulkanBackend::combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale,
                            const DeviceTensor& second, double second_scale) {
  gpu_.run(
      {"combine", elementwise_grid(target), {first, second}, {target}, {target.count(), first_scale, second_scale}});
}

void VulkanBackend::copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source,
                                 int64_t source_first, int64_t count) {
  const int64_t elements = target.size(0) * count;
  gpu_.run({"copy_rows",
            Gpu::elementwise_grid(elements),
            {source, {}},
            {target},
            {elements, count, source.size(1), source_first, target.size(1), target_first}});
}

void VulkanBackend::gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) {
  const int64_t width = target.size(1);
  gpu_.run(
      {"copy_rows", elementwise_grid(target), {table, ids}, {target}, {target.count(), width, width, 0, width, 0}});
}

void VulkanBackend::add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids,
                             const DeviceTensor& order) {
  gpu_.run({"add_rows", elementwise_grid(rows, 6), {rows, ids, order}, {table}, {ids.count(), table.size(1)}});
}

void VulkanBackend::add_bias(const DeviceTensor& target, const DeviceTensor& bias) {
  gpu_.run({"add_bias", elementwise_grid(target), {bias}, {target}, {target.count(), bias.count()}});
}

void VulkanBackend::add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) {
  gpu_.sum_rows(target, rows, 1, target, 1);
}

void VulkanBackend::sum_chunks(const DeviceTensor& target, const DeviceTensor& values, int64_t chunk, double scale,
                               bool squared, bool accumulates) {
  gpu_.run({"sum_values",
            gpu_.row_grid(target.count(), chunk, 1),
            {values},
            {target},
            {values.count(), chunk, scale, squared, accumulates}});
}

void VulkanBackend::add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) {
  const DeviceTensor partials = allocate({ceil_div(values.count(), sum_chunk)}, f32);
  sum_chunks(partials, values, sum_chunk, 1, squared, false);
  sum_chunks(total, partials, partials.count(), scale, false, true);
}

void VulkanBackend::dequantise_nf4(const DeviceTensor& target, const DeviceTensor& scales, const DeviceTensor& codes) {
  std::vector<ShaderWord> parameters = {target.count()};
  parameters.insert(parameters.end(), nf4_levels.begin(), nf4_levels.end());
  gpu_.run({"dequantise_nf4", elementwise_grid(target, 1), {scales, codes}, {target}, parameters});
}

void VulkanBackend::multiply(const Product& product) {
  vulkan::multiply(gpu_, product, kernels_.matmul(product.left.tensor.type()));
}

void VulkanBackend::normalise(const Norm& norm) {
  gpu_.run({"norm",
            gpu_.row_grid(norm.stream.size(0), norm.stream.size(1)),
            {norm.stream, norm.branch, norm.weight, norm.bias},
            {norm.branch.defined() ? norm.sum : DeviceTensor(), norm.normed, norm.inverse_deviations},
            {norm.stream.size(1), norm.epsilon}});
}

void VulkanBackend::normalise_backward(const NormGradients& gradients) {
  constexpr int64_t run = 8;
  const int64_t tokens = gradients.sum.size(0);
  const int64_t width = gradients.sum.size(1);
  const int64_t runs = ceil_div(tokens, run);
  const DeviceTensor& weight_gradient = gradients.weight_gradient;
  const DeviceTensor partials = weight_gradient.defined() ? allocate({runs, width}, f32) : DeviceTensor();
  gpu_.run({"norm_backward",
            gpu_.row_grid(runs, width, 6 * run),
            {gradients.sum, gradients.weight, gradients.inverse_deviations, gradients.normed_gradient,
             gradients.sum_gradient},
            {gradients.stream_gradient, gradients.branch_gradient, partials},
            {tokens, width, run, gradients.is_layer_norm}});
  if (partials.defined()) add_column_sums(weight_gradient, partials);
}

void VulkanBackend::rotate(const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
                           bool backward) {
  const int64_t pairs = heads.count() / table.head_width() * table.pairs();
  gpu_.run({"rotate",
            Gpu::elementwise_grid(pairs, 4),
            {table.cosines, table.sines, positions},
            {heads},
            {pairs, table.pairs(), pairs / heads.size(0), table.head_width(), backward ? -1.0 : 1.0}});
}

void VulkanBackend::activate(const DeviceTensor& output, Activation kind, const DeviceTensor& input,
                             const DeviceTensor& up) {
  gpu_.run({"activate", elementwise_grid(output), {input, up}, {output}, {output.count(), kind != Activation::swiglu}});
}

void VulkanBackend::activate_backward(Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                                      const DeviceTensor& output_gradient) {
  gpu_.run({"activate_backward",
            elementwise_grid(input, 5),
            {output_gradient},
            {input, up},
            {input.count(), kind != Activation::swiglu}});
}

AttentionOutput VulkanBackend::attend(const Attention& attention) {
  return vulkan::attend(gpu_, attention, kernels_.attention(attention.queries.type(), attention.queries.size(2)));
}

AttentionGradients VulkanBackend::attend_backward(const Attention& attention, const AttentionOutput& attended,
                                                  const DeviceTensor& output_gradient) {
  return vulkan::attend_backward(gpu_, attention, attended, output_gradient,
                                 kernels_.attention(attention.queries.type(), attention.queries.size(2)));
}

void VulkanBackend::cross_entropy(const DeviceTensor& losses, const DeviceTensor& logits, const DeviceTensor& targets,
                                  double scale) {
  gpu_.run({"cross_entropy",
            gpu_.row_grid(logits.size(0), logits.size(1)),
            {targets},
            {logits, losses},
            {logits.size(1), scale}});
}

void VulkanBackend::row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) {
  gpu_.run(
      {"row_argmax", gpu_.row_grid(logits.size(0), logits.size(1), 1), {logits}, {values, columns}, {logits.size(1)}});
}

void VulkanBackend::scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) {
  gpu_.run({"scatter_rows", elementwise_grid(rows), {rows, ids}, {table}, {rows.count(), rows.count() / ids.count()}});
}

void VulkanBackend::attend_to_cache(const CachedAttention& attention) {
  const int64_t width = attention.queries.size(2);
  gpu_.run({"attend_to_cache",
            gpu_.row_grid(attention.queries.count() / width, 4 * width, static_cast<double>(attention.longest) / 2),
            {attention.queries, attention.keys, attention.values, attention.spans},
            {attention.output},
            {attention.queries.size(1), attention.keys.size(1), 1 / std::sqrt(width)},
            {width}});
}

void VulkanBackend::sample(const TokenSampling& sampling) {
  const DeviceTensor& logits = sampling.logits;
  gpu_.run({"sample",
            gpu_.row_grid(logits.size(0), logits.size(1)),
            {logits, sampling.keys, sampling.claimed},
            {sampling.tokens, sampling.figures},
            {logits.size(1), sampling.temperature}});
}

void VulkanBackend::route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) {
  const int64_t experts = logits.size(1);
  const int64_t top_k = routes.chosen.size(1);
  gpu_.run({"route",
            token_grid(logits),
            {logits},
            {routes.probabilities, routes.chosen, routes.gates},
            {logits.size(0), experts, top_k}});
  gpu_.run({"sort_routes",
            {experts, 128, elementwise_grid(routes.chosen, 2 * static_cast<double>(experts)).cost},
            {routes.chosen},
            {routes.places, routes.sources, routes.segments.offsets, counts},
            {routes.chosen.count(), top_k}});
}

void VulkanBackend::route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes,
                                   const DeviceTensor& gates_gradient, const DeviceTensor& last_counts,
                                   double balance) {
  gpu_.run({"route_backward",
            token_grid(logits_gradient),
            {routes.probabilities, routes.chosen, routes.gates, gates_gradient, last_counts},
            {logits_gradient},
            {logits_gradient.size(0), logits_gradient.size(1), routes.chosen.size(1), balance}});
}

void VulkanBackend::mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
                             const DeviceTensor& gates) {
  gpu_.run({"mix_rows",
            elementwise_grid(target, static_cast<double>(places.size(1) + 1)),
            {sorted, places, gates},
            {target},
            {target.count(), target.size(1), places.size(1)}});
}

void VulkanBackend::mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                                      const DeviceTensor& sorted, const ExpertRoutes& routes,
                                      const DeviceTensor& output_gradient) {
  gpu_.run({"mix_rows_backward",
            gpu_.row_grid(sorted.size(0), sorted.size(1)),
            {sorted, routes.places, routes.gates, output_gradient},
            {sorted_gradient, gates_gradient},
            {sorted.size(1), routes.places.size(1)}});
}

void VulkanBackend::clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares,
                                const Clipping& clipping) {
  gpu_.run(
      {"clip_factor", {1, 1}, {summed_squares}, {factor}, {clipping.limit, clipping.unscale, clipping.skips_overflow}});
}

void VulkanBackend::adam_step(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) {
  gpu_.run({"adam_step",
            elementwise_grid(param_group.weights, 8),
            {param_group.gradients, factor},
            {param_group.exp_avg, param_group.exp_avg_sq, param_group.weights, param_group.cast},
            {param_group.weights.count(), rates.beta1, rates.beta2, rates.kept, rates.rate, rates.square_scale,
             adam_epsilon}});
}

void VulkanBackend::muon_direction(const DeviceTensor& direction, const ParamGroup& param_group,
                                   const DeviceTensor& factor, float momentum) {
  const int64_t matrices = direction.size(0);
  const int64_t matrix_size = direction.count() / matrices;
  const int64_t chunks = ceil_div(matrix_size, sum_chunk);
  const DeviceTensor partials = allocate({matrices, chunks}, f32);
  const DeviceTensor squares = allocate({matrices}, f32);
  gpu_.run({"muon_momentum",
            gpu_.row_grid(partials.count(), sum_chunk),
            {factor},
            {param_group.gradients, param_group.exp_avg, partials},
            {matrix_size, sum_chunk, momentum}});
  sum_chunks(squares, partials, chunks, 1, false, false);
  gpu_.run({"muon_scale",
            elementwise_grid(direction),
            {param_group.gradients, squares},
            {direction},
            {direction.count(), matrix_size}});
}

void VulkanBackend::muon_step(const ParamGroup& param_group, const DeviceTensor& direction, const DeviceTensor& factor,
                              float kept, float rate) {
  gpu_.run({"muon_step",
            elementwise_grid(direction, 4),
            {direction, factor},
            {param_group.weights, param_group.cast},
            {direction.count(), kept, rate}});
}

CodedTensor VulkanBackend::code_delta(const DeviceTensor& change) {
  constexpr int64_t threads = 32;
  const int64_t blocks = BlockCoder::blocks_for(change.count());
  // The codebooks and the codes share one tensor, so that the host waits only once.
  const DeviceTensor words = allocate({blocks * (2 + threads)}, ElementType::i32);
  gpu_.run({"code_delta",
            {blocks, threads, elementwise_grid(change, 4).cost},
            {change},
            {words.rows(0, 2 * blocks), words.rows(2 * blocks, threads * blocks)},
            {change.count(), BlockCoder::lloyd_iterations, BlockCoder::least_magnitude, BlockCoder::most_magnitude,
             BlockCoder::inner_level, BlockCoder::outer_level}});
  std::vector<uint32_t> host(words.count());
  download(host.data(), words);
  CodedTensor coded(change.count());
  std::memcpy(coded.codebooks.data(), host.data(), coded.codebooks.size() * sizeof(uint16_t));
  std::memcpy(coded.codes.data(), &host[2 * blocks], coded.codes.size());
  return coded;
}

}  // namespace lullwork::vulkan
