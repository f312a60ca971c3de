#include "core/engine/vulkan/matmul.h"

#include <algorithm>

namespace lullwork::vulkan {
namespace {

// Fewer workgroups than this leave parts of a large card idle, so a long K is then split among more (split-K).
constexpr int64_t min_workgroups = 128;
constexpr int64_t min_split_depth = 1024;
// A result with no more rows or columns than this gets a tile of this size. LoRA and generation have such products.
constexpr int64_t skinny_side = 32;

int64_t threads_of(const MatmulTiles& tiles) {
  return tiles.worker_rows * tiles.worker_columns * tiles.cooperative_shape.value_or(CooperativeShape()).subgroup_size;
}

// Returns the shared memory that product.comp declares for the operands' layouts that need the most.
int64_t matmul_shared_bytes(const MatmulTiles& tiles) {
  const int64_t element_bytes = tiles.cooperative_shape ? 2 : 4;
  const int64_t padding = 16 * (std::max(tiles.rows, tiles.depth) + std::max(tiles.columns, tiles.depth));
  const int64_t staged = tiles.cooperative_shape ? 4 * tiles.worker_rows * tiles.worker_columns *
                                                       tiles.cooperative_shape->m * tiles.cooperative_shape->n
                                                 : 0;
  return (element_bytes * (tiles.rows + tiles.columns) * tiles.depth) + padding + staged;
}

MatmulTiles skinny_tiles(const MatmulTiles& wide) {
  if (wide.cooperative_shape) {
    const CooperativeShape& shape = *wide.cooperative_shape;
    return {shape, skinny_side, skinny_side, 2 * shape.k, skinny_side / shape.m, skinny_side / shape.n};
  }
  return {std::nullopt, skinny_side, skinny_side, 16, 8, 8};
}

}  // namespace

std::string MatmulTiles::name() const {
  return formatted("{} {}x{}x{}/{}", cooperative_shape ? "cooperative" : "plain", rows, columns, depth,
                   worker_rows * worker_columns);
}

std::vector<MatmulTiles> matmul_candidates(const PhysicalDevice& device, bool cooperative) {
  const std::optional<CooperativeShape> cooperative_shape = cooperative ? device.cooperative : std::nullopt;
  // On the plain path, a thread holds a multiple of four rows and columns of the result.
  std::vector<MatmulTiles> candidates = {{cooperative_shape, 64, 64, 16, 16, 16},
                                         {cooperative_shape, 64, 64, 16, 8, 8},
                                         {cooperative_shape, 128, 64, 16, 16, 16},
                                         {cooperative_shape, 128, 128, 16, 16, 16}};
  if (cooperative_shape) {
    // The sizes are multiples of the driver's matrices, which are what a subgroup's registers hold.
    const int64_t m = cooperative_shape->m;
    const int64_t n = cooperative_shape->n;
    const int64_t k = cooperative_shape->k;
    candidates = {{cooperative_shape, 8 * m, 8 * n, 2 * k, 2, 4},
                  {cooperative_shape, 8 * m, 8 * n, 2 * k, 2, 2},
                  {cooperative_shape, 8 * m, 4 * n, 2 * k, 2, 2},
                  {cooperative_shape, 4 * m, 4 * n, 4 * k, 2, 2},
                  {cooperative_shape, 16 * m, 8 * n, 2 * k, 4, 2}};
  }
  // A software driver unrolls a large tile into so much code that compiling it takes minutes.
  if (device.card.kind == CardKind::software) {
    candidates = {skinny_tiles({cooperative_shape})};
    if (!cooperative_shape) candidates.push_back({std::nullopt, 64, 32, 8, 8, 8});
  }
  std::erase_if(candidates, [&](const MatmulTiles& tiles) {
    return matmul_shared_bytes(tiles) > device.limits.maxComputeSharedMemorySize ||
           threads_of(tiles) > device.limits.maxComputeWorkGroupInvocations;
  });
  return candidates;
}

void multiply(Gpu& gpu, const Product& product, const MatmulTiles& usual_tiles) {
  // The product is (rows, depth) x (depth, columns), which BLAS calls (M, K) x (K, N).
  const int64_t rows = product.left.rows();
  const int64_t columns = product.right.columns();
  const int64_t depth = product.left.columns();
  const int64_t batches = product.result.count() / (rows * columns);
  const MatmulTiles tiles = std::min(rows, columns) <= skinny_side ? skinny_tiles(usual_tiles) : usual_tiles;
  const Segments* const segments = product.segments;
  const bool cuts_rows = segments != nullptr && !product.left.transposed;
  const int64_t row_tiles = ceil_div(cuts_rows ? segments->longest : rows, tiles.rows);
  const int64_t tile_count = batches * row_tiles * ceil_div(columns, tiles.columns);
  const int64_t splits = batches > 1 || cuts_rows
                             ? 1
                             : std::max<int64_t>(1, std::min(depth / min_split_depth, min_workgroups / tile_count));
  const int64_t split_depth = ceil_div(depth, splits * tiles.depth) * tiles.depth;
  const bool is_split = splits > 1;
  const DeviceTensor sums = is_split ? gpu.allocate({splits, rows, columns}, ElementType::f32) : product.result;

  // Whole tiles are computed even at the edges, and a segment has its even share of the rows on average.
  const int64_t padded =
      batches * ceil_div(rows, tiles.rows) * tiles.rows * ceil_div(columns, tiles.columns) * tiles.columns;
  const double cost = 2 * static_cast<double>(padded * depth) /
                      static_cast<double>(segments != nullptr ? segments->offsets.count() - 1 : 1);
  const CooperativeShape shape = tiles.cooperative_shape.value_or(CooperativeShape());
  gpu.run(
      {tiles.cooperative_shape ? "product_cooperative" : "product",
       {tile_count * splits, threads_of(tiles), cost, tiles.cooperative_shape ? shape.subgroup_size : 0},
       {product.left.tensor, product.right.tensor, is_split ? DeviceTensor() : product.addend,
        segments != nullptr ? segments->offsets : DeviceTensor()},
       {sums},
       {rows, columns, depth, row_tiles, splits, split_depth, product.segment, is_split ? 1 : product.scale,
        product.addend_scale},
       {shape.m, shape.n, shape.k, tiles.worker_rows, tiles.worker_columns, tiles.rows / tiles.worker_rows / shape.m,
        tiles.columns / tiles.worker_columns / shape.n, tiles.depth, product.left.transposed, product.right.transposed,
        is_vec4_aligned(product.left.tensor), is_vec4_aligned(product.right.tensor)}});
  if (is_split) gpu.sum_rows(product.result, sums, product.scale, product.addend, product.addend_scale);
}

}  // namespace lullwork::vulkan
