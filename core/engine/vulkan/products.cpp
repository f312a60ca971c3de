#include "core/engine/vulkan/products.h"

#include <algorithm>

namespace lullwork::vulkan {
namespace {

// Fewer workgroups than this leave parts of a large card idle, so a long K is then split among more (split-K).
constexpr int64_t enough_groups = 128;
constexpr int64_t least_split_depth = 1024;
// A result with no more rows or columns than this gets a tile of this size. LoRA and generation have such products.
constexpr int64_t narrow_side = 32;

int64_t threads_of(const ProductTiles& tiles) {
  return tiles.worker_rows * tiles.worker_columns * tiles.matrices.value_or(MatrixShape()).subgroup_size;
}

// Returns the shared memory that product.comp declares for the operands' layouts that need the most.
int64_t shared_bytes(const ProductTiles& tiles) {
  const int64_t number_bytes = tiles.matrices ? 2 : 4;
  const int64_t padding = 16 * (std::max(tiles.rows, tiles.depth) + std::max(tiles.columns, tiles.depth));
  const int64_t staged =
      tiles.matrices ? 4 * tiles.worker_rows * tiles.worker_columns * tiles.matrices->m * tiles.matrices->n : 0;
  return (number_bytes * (tiles.rows + tiles.columns) * tiles.depth) + padding + staged;
}

ProductTiles narrow_tiles(const ProductTiles& wide) {
  if (wide.matrices) {
    const MatrixShape& shape = *wide.matrices;
    return {shape, narrow_side, narrow_side, 2 * shape.k, narrow_side / shape.m, narrow_side / shape.n};
  }
  return {std::nullopt, narrow_side, narrow_side, 16, 8, 8};
}

}  // namespace

std::string ProductTiles::name() const {
  return formatted("{} {}x{}x{}/{}", matrices ? "cooperative" : "plain", rows, columns, depth,
                   worker_rows * worker_columns);
}

std::vector<ProductTiles> product_candidates(const PhysicalDevice& device, bool cooperative) {
  const std::optional<MatrixShape> matrices = cooperative ? device.cooperative : std::nullopt;
  // On the plain path, a thread holds a multiple of four rows and columns of the result.
  std::vector<ProductTiles> all = {{matrices, 64, 64, 16, 16, 16},
                                   {matrices, 64, 64, 16, 8, 8},
                                   {matrices, 128, 64, 16, 16, 16},
                                   {matrices, 128, 128, 16, 16, 16}};
  if (matrices) {
    // The sizes are multiples of the driver's matrices, which are what a subgroup's registers hold.
    const int64_t m = matrices->m;
    const int64_t n = matrices->n;
    const int64_t k = matrices->k;
    all = {{matrices, 8 * m, 8 * n, 2 * k, 2, 4},
           {matrices, 8 * m, 8 * n, 2 * k, 2, 2},
           {matrices, 8 * m, 4 * n, 2 * k, 2, 2},
           {matrices, 4 * m, 4 * n, 4 * k, 2, 2},
           {matrices, 16 * m, 8 * n, 2 * k, 4, 2}};
  }
  // A software driver unrolls a large tile into so much code that compiling it takes minutes.
  if (device.card.kind == CardKind::software) {
    all = {narrow_tiles({matrices})};
    if (!matrices) all.push_back({std::nullopt, 64, 32, 8, 8, 8});
  }
  std::erase_if(all, [&](const ProductTiles& tiles) {
    return shared_bytes(tiles) > device.limits.maxComputeSharedMemorySize ||
           threads_of(tiles) > device.limits.maxComputeWorkGroupInvocations;
  });
  return all;
}

void multiply(Gpu& gpu, const Product& product, const ProductTiles& usual_tiles) {
  // The product is (rows, depth) x (depth, columns), which BLAS calls (M, K) x (K, N).
  const int64_t rows = product.left.rows();
  const int64_t columns = product.right.columns();
  const int64_t depth = product.left.columns();
  const int64_t batches = product.result.count() / (rows * columns);
  const ProductTiles tiles = std::min(rows, columns) <= narrow_side ? narrow_tiles(usual_tiles) : usual_tiles;
  const Segments* const segments = product.segments;
  const bool cuts_rows = segments != nullptr && !product.left.transposed;
  const int64_t row_tiles = divided_up(cuts_rows ? segments->longest : rows, tiles.rows);
  const int64_t tile_count = batches * row_tiles * divided_up(columns, tiles.columns);
  const int64_t splits = batches > 1 || cuts_rows
                             ? 1
                             : std::max<int64_t>(1, std::min(depth / least_split_depth, enough_groups / tile_count));
  const int64_t split_depth = divided_up(depth, splits * tiles.depth) * tiles.depth;
  const bool is_split = splits > 1;
  const DeviceTensor sums = is_split ? gpu.allocate({splits, rows, columns}, ElementType::f32) : product.result;

  // Whole tiles are computed even at the edges, and a segment has its even share of the rows on average.
  const int64_t padded =
      batches * divided_up(rows, tiles.rows) * tiles.rows * divided_up(columns, tiles.columns) * tiles.columns;
  const double cost = 2 * static_cast<double>(padded * depth) /
                      static_cast<double>(segments != nullptr ? segments->offsets.count() - 1 : 1);
  const MatrixShape shape = tiles.matrices.value_or(MatrixShape());
  gpu.run(
      {tiles.matrices ? "product_cooperative" : "product",
       {tile_count * splits, threads_of(tiles), cost, tiles.matrices ? shape.subgroup_size : 0},
       {product.left.tensor, product.right.tensor, is_split ? DeviceTensor() : product.addend,
        segments != nullptr ? segments->offsets : DeviceTensor()},
       {sums},
       {rows, columns, depth, row_tiles, splits, split_depth, product.segment, is_split ? 1 : product.scale,
        product.addend_scale},
       {shape.m, shape.n, shape.k, tiles.worker_rows, tiles.worker_columns, tiles.rows / tiles.worker_rows / shape.m,
        tiles.columns / tiles.worker_columns / shape.n, tiles.depth, product.left.transposed, product.right.transposed,
        is_in_quads(product.left.tensor), is_in_quads(product.right.tensor)}});
  if (is_split) gpu.sum_rows(product.result, sums, product.scale, product.addend, product.addend_scale);
}

}  // namespace lullwork::vulkan
