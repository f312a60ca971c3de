#include "core/engine/vulkan/attention.h"

#include <algorithm>
#include <cmath>

#include "core/engine/vulkan/matmul.h"

namespace lullwork::vulkan {
namespace {

// These are the values of MODE in attention.comp.
enum class AttentionMode : uint8_t { forward, queries, keys };

int64_t padded_width(const AttentionTiles& tiles, int64_t head_width) {
  const int64_t step = tiles.cooperative_shape ? std::max(tiles.cooperative_shape->n, tiles.cooperative_shape->k) : 4;
  return ceil_div(head_width, step) * step;
}

// Returns the shared memory that the shaders declare in the mode that needs the most.
int64_t attention_shared_bytes(const AttentionTiles& tiles, int64_t head_width) {
  const int64_t own = tiles.own_tokens;
  const int64_t other = tiles.other_tokens;
  const int64_t element_bytes = tiles.cooperative_shape ? 2 : 4;
  const int64_t token_bytes = (element_bytes * padded_width(tiles, head_width)) + 16;
  const int64_t common =
      (2 * other * token_bytes) + (own * ((element_bytes * other) + 16)) + (12 * std::max(own, other));
  return common +
         (tiles.cooperative_shape ? 4 * own * tiles.cooperative_shape->n : (2 * own * token_bytes) + (own * other));
}

// `tensors` are the shader's first four inputs, and `results` are its outputs.
void run_attention(Gpu& gpu, AttentionMode mode, const Attention& attention, std::vector<DeviceTensor> tensors,
                   const DeviceTensor& deltas, std::vector<DeviceTensor> results, const AttentionTiles& tiles) {
  const Documents& documents = *attention.documents;
  const DeviceTensor& queries = attention.queries;
  const int64_t width = queries.size(2);
  const int64_t workgroups = ceil_div(tensors[0].size(0), tiles.own_tokens) * tensors[0].size(1);
  const bool is_aligned = std::ranges::all_of(
      tensors, [](const DeviceTensor& tensor) { return !tensor.defined() || is_vec4_aligned(tensor); });
  // A query sees half of its document on average. Each mode has up to four tile products, at half of a matmul's speed.
  const int64_t window = attention.window > 0 ? attention.window : queries.size(0);
  const int64_t pairs = queries.size(0) * (std::min(window, documents.longest / 2) + tiles.own_tokens);
  const double cost = 16 * static_cast<double>(pairs * queries.size(1) * width);
  const CooperativeShape shape = tiles.cooperative_shape.value_or(CooperativeShape());
  tensors.insert(tensors.end(), {documents.positions, documents.ends, deltas});
  gpu.run({tiles.cooperative_shape ? "attention_cooperative" : "attention",
           {workgroups, tiles.threads, cost, tiles.cooperative_shape ? shape.subgroup_size : 0},
           std::move(tensors),
           std::move(results),
           {queries.size(0), queries.size(1), attention.keys.size(1), window, 1 / std::sqrt(width)},
           {shape.m, shape.n, shape.k, static_cast<int>(mode), tiles.own_tokens, tiles.other_tokens, width,
            padded_width(tiles, width), is_aligned}});
}

}  // namespace

std::string AttentionTiles::name() const {
  return formatted("{} {}x{}/{}", cooperative_shape ? "cooperative" : "plain", own_tokens, other_tokens, threads);
}

std::vector<AttentionTiles> attention_candidates(const PhysicalDevice& device, bool cooperative, int64_t head_width) {
  // On the plain path, a thread holds one vec4 of the scores in each of one, two or four rows.
  std::vector<AttentionTiles> candidates = {{{}, 32, 32, 128}, {{}, 32, 16, 64}, {{}, 32, 16, 32}, {{}, 16, 16, 64}};
  const auto too_large = [&](const AttentionTiles& tiles) {
    return attention_shared_bytes(tiles, head_width) > device.limits.maxComputeSharedMemorySize ||
           tiles.threads > device.limits.maxComputeWorkGroupInvocations;
  };
  // A software driver unrolls a large tile into so much code that compiling it takes minutes.
  const bool is_software = device.card.kind == CardKind::software;
  if (cooperative && device.cooperative) {
    // Each subgroup owns one row of cooperative matrices. The workgroup's own tokens are loaded through the other
    // side's two tiles, so they must fit in those.
    const CooperativeShape shape = *device.cooperative;
    const int64_t side = std::max(shape.m, shape.k);
    candidates.clear();
    for (const auto& [subgroups, sides] : {std::pair{4, 2}, {4, 4}, {8, 4}, {2, 2}})
      candidates.push_back({shape, subgroups * shape.m, sides * side, subgroups * shape.subgroup_size});
    if (is_software) candidates = {{shape, 2 * shape.m, side, 2 * shape.subgroup_size}};
    std::erase_if(candidates, too_large);
    return candidates;
  }
  if (is_software) candidates = {{{}, 32, 16, 64}};
  std::erase_if(candidates, too_large);
  // These tiles are slow, and serve only heads that are too wide for the others.
  for (const AttentionTiles& tiles : {AttentionTiles{{}, 16, 8, 32}, AttentionTiles{{}, 8, 4, 8}}) {
    if (candidates.empty() && !too_large(tiles)) candidates.push_back(tiles);
  }
  return candidates;
}

AttentionOutput attend(Gpu& gpu, const Attention& attention, const AttentionTiles& tiles) {
  const DeviceTensor& queries = attention.queries;
  AttentionOutput attended{gpu.allocate(queries.shape(), queries.type()),
                           gpu.allocate({queries.size(0), queries.size(1)}, ElementType::f32)};
  run_attention(gpu, AttentionMode::forward, attention, {queries, {}, attention.keys, attention.values}, {},
                {attended.log_sums, {}, attended.output}, tiles);
  return attended;
}

AttentionGradients attend_backward(Gpu& gpu, const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient, const AttentionTiles& tiles) {
  const auto& [queries, keys, values, documents, window] = attention;
  const DeviceTensor deltas = gpu.allocate(attended.log_sums.shape(), ElementType::f32);
  gpu.run({"attention_deltas",
           gpu.row_grid(deltas.count(), queries.size(2), 2),
           {attended.output, output_gradient},
           {deltas},
           {queries.size(2)}});
  AttentionGradients gradients{gpu.allocate(queries.shape(), queries.type()), gpu.allocate(keys.shape(), keys.type()),
                               gpu.allocate(values.shape(), values.type())};
  run_attention(gpu, AttentionMode::queries, attention, {queries, output_gradient, keys, values}, deltas,
                {attended.log_sums, gradients.queries, {}}, tiles);
  run_attention(gpu, AttentionMode::keys, attention, {keys, values, queries, output_gradient}, deltas,
                {attended.log_sums, gradients.keys, gradients.values}, tiles);
  return gradients;
}

}  // namespace lullwork::vulkan
