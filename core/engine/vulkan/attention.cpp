#include "core/engine/vulkan/attention.h"

#include <algorithm>
#include <cmath>

#include "core/engine/vulkan/products.h"

namespace lullwork::vulkan {
namespace {

// These are the values of MODE in attention.comp.
enum class Mode : uint8_t { forward, queries, keys };

int64_t padded_width(const AttentionTiles& tiles, int64_t head_width) {
  const int64_t step = tiles.matrices ? std::max(tiles.matrices->n, tiles.matrices->k) : 4;
  return divided_up(head_width, step) * step;
}

// Returns the shared memory that the shaders declare in the mode that needs the most.
int64_t shared_bytes(const AttentionTiles& tiles, int64_t head_width) {
  const int64_t own = tiles.own_tokens;
  const int64_t other = tiles.other_tokens;
  const int64_t number_bytes = tiles.matrices ? 2 : 4;
  const int64_t token_bytes = (number_bytes * padded_width(tiles, head_width)) + 16;
  const int64_t common =
      (2 * other * token_bytes) + (own * ((number_bytes * other) + 16)) + (12 * std::max(own, other));
  return common + (tiles.matrices ? 4 * own * tiles.matrices->n : (2 * own * token_bytes) + (own * other));
}

// `tensors` are the shader's first four inputs, and `results` are its outputs.
void run(Gpu& gpu, Mode mode, const Attention& attention, std::vector<DeviceTensor> tensors, const DeviceTensor& deltas,
         std::vector<DeviceTensor> results, const AttentionTiles& tiles) {
  const Documents& documents = *attention.documents;
  const DeviceTensor& queries = attention.queries;
  const int64_t width = queries.size(2);
  const int64_t groups = divided_up(tensors[0].size(0), tiles.own_tokens) * tensors[0].size(1);
  const bool is_aligned =
      std::ranges::all_of(tensors, [](const DeviceTensor& tensor) { return !tensor.defined() || is_in_quads(tensor); });
  // A query sees half of its document on average. Each mode has up to four tile products, at half of a matmul's speed.
  const int64_t pairs = queries.size(0) * ((documents.longest / 2) + tiles.own_tokens);
  const double cost = 16 * static_cast<double>(pairs * queries.size(1) * width);
  const MatrixShape shape = tiles.matrices.value_or(MatrixShape());
  tensors.insert(tensors.end(), {documents.positions, documents.ends, deltas});
  gpu.run({tiles.matrices ? "attention_cooperative" : "attention",
           {groups, tiles.threads, cost, tiles.matrices ? shape.subgroup_size : 0},
           std::move(tensors),
           std::move(results),
           {queries.size(0), attention.keys.size(0), queries.size(1), attention.keys.size(1), 1 / std::sqrt(width)},
           {shape.m, shape.n, shape.k, static_cast<int>(mode), tiles.own_tokens, tiles.other_tokens, width,
            padded_width(tiles, width), is_aligned}});
}

}  // namespace

std::string AttentionTiles::name() const {
  return formatted("{} {}x{}/{}", matrices ? "cooperative" : "plain", own_tokens, other_tokens, threads);
}

std::vector<AttentionTiles> attention_candidates(const PhysicalDevice& device, bool cooperative, int64_t head_width) {
  // On the plain path, a thread holds one vec4 of the scores in each of one, two or four rows.
  std::vector<AttentionTiles> all = {{{}, 32, 32, 128}, {{}, 32, 16, 64}, {{}, 32, 16, 32}, {{}, 16, 16, 64}};
  const auto too_large = [&](const AttentionTiles& tiles) {
    return shared_bytes(tiles, head_width) > device.limits.maxComputeSharedMemorySize ||
           tiles.threads > device.limits.maxComputeWorkGroupInvocations;
  };
  // A software driver unrolls a large tile into so much code that compiling it takes minutes.
  const bool is_software = device.card.kind == CardKind::software;
  if (cooperative && device.cooperative) {
    // Each subgroup owns one row of cooperative matrices. The workgroup's own tokens are loaded through the other
    // side's two tiles, so they must fit in those.
    const MatrixShape shape = *device.cooperative;
    const int64_t side = std::max(shape.m, shape.k);
    all.clear();
    for (const auto& [subgroups, sides] : {std::pair{4, 2}, {4, 4}, {8, 4}, {2, 2}})
      all.push_back({shape, subgroups * shape.m, sides * side, subgroups * shape.subgroup_size});
    if (is_software) all = {{shape, 2 * shape.m, side, 2 * shape.subgroup_size}};
    std::erase_if(all, too_large);
    return all;
  }
  if (is_software) all = {{{}, 32, 16, 64}};
  std::erase_if(all, too_large);
  // These tiles are slow, and serve only heads that are too wide for the others.
  for (const AttentionTiles& tiles : {AttentionTiles{{}, 16, 8, 32}, AttentionTiles{{}, 8, 4, 8}}) {
    if (all.empty() && !too_large(tiles)) all.push_back(tiles);
  }
  return all;
}

Attended attend(Gpu& gpu, const Attention& attention, const AttentionTiles& tiles) {
  const DeviceTensor& queries = attention.queries;
  Attended attended{gpu.allocate(queries.shape(), queries.type()),
                    gpu.allocate({queries.size(0), queries.size(1)}, ElementType::f32)};
  run(gpu, Mode::forward, attention, {queries, {}, attention.keys, attention.values}, {},
      {attended.log_sums, {}, attended.output}, tiles);
  return attended;
}

AttentionGradients attend_backward(Gpu& gpu, const Attention& attention, const Attended& attended,
                                   const DeviceTensor& output_gradient, const AttentionTiles& tiles) {
  const auto& [queries, keys, values, documents] = attention;
  const DeviceTensor deltas = gpu.allocate(attended.log_sums.shape(), ElementType::f32);
  gpu.run({"attention_deltas",
           gpu.over_rows(deltas.count(), queries.size(2), 2),
           {attended.output, output_gradient},
           {deltas},
           {queries.size(2)}});
  AttentionGradients gradients{gpu.allocate(queries.shape(), queries.type()), gpu.allocate(keys.shape(), keys.type()),
                               gpu.allocate(values.shape(), values.type())};
  run(gpu, Mode::queries, attention, {queries, output_gradient, keys, values}, deltas,
      {attended.log_sums, gradients.queries, {}}, tiles);
  run(gpu, Mode::keys, attention, {keys, values, queries, output_gradient}, deltas,
      {attended.log_sums, gradients.keys, gradients.values}, tiles);
  return gradients;
}

}  // namespace lullwork::vulkan
