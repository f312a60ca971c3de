#include "core/engine/reference/products.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/process/parallel.h"
#include "core/engine/reference/host_tensor.h"
#include "core/tensors/simd/cpu_lanes.h"

namespace lullwork::reference {
namespace {

// Views a factor as the product sees it, whether it is transposed or not.
struct Matrix {
  const float* first;
  int64_t row_step;
  int64_t column_step;

  float operator()(int64_t row, int64_t column) const { return first[(row * row_step) + (column * column_step)]; }
};

Matrix matrix_of(const Factor& factor, int64_t batch, int64_t first_stored_row) {
  const int64_t width = factor.tensor.size(-1);
  const float* const first = &numbers(factor.tensor)[((batch * factor.tensor.size(-2)) + first_stored_row) * width];
  return factor.transposed ? Matrix{first, 1, width} : Matrix{first, width, 1};
}

// One call computes a panel: a few neighbouring columns of the result, for all its rows.
struct Panels {
  static constexpr int64_t panel_columns = 16;
  static constexpr int64_t block_rows = 4;
  using Sums = std::array<std::array<float, panel_columns>, block_rows>;

  Matrix left;
  Matrix right;
  float* result;
  const float* addend;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  float scale;
  float addend_scale;

  void operator()(CpuLanes /*lanes*/, int64_t panel) const {
    const int64_t first_column = panel * panel_columns;
    const int64_t width = std::min(panel_columns, columns - first_column);
    std::vector<float> packed(depth * panel_columns);
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = 0; j < width; ++j) packed[(k * panel_columns) + j] = right(k, first_column + j);
    }
    for (int64_t first_row = 0; first_row < rows; first_row += block_rows) {
      const Sums sums = block(first_row, packed.data());
      for (int64_t i = 0; i < std::min(block_rows, rows - first_row); ++i) {
        for (int64_t j = 0; j < width; ++j) {
          const int64_t place = ((first_row + i) * columns) + first_column + j;
          result[place] = (scale * sums[i][j]) + (addend != nullptr ? addend_scale * addend[place] : 0);
        }
      }
    }
  }

  Sums block(int64_t first_row, const float* packed) const {
    Sums sums{};
    for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < block_rows; ++i) {
        const float factor = left(std::min(first_row + i, rows - 1), k);
        CpuLanes::each(panel_columns, [&](int64_t j) { sums[i][j] += factor * packed[(k * panel_columns) + j]; });
      }
    }
    return sums;
  }
};

float dot(std::span<const float> one, std::span<const float> other) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < one.size(); ++i) sum += one[i] * other[i];
  return sum;
}

void add_scaled(std::span<float> target, float scale, std::span<const float> source) {
  CpuLanes::each(std::ssize(target), [&](int64_t i) { target[i] += scale * source[i]; });
}

// Returns the rows of the keys and values that one row of the queries attends to. A row is one head of one token.
std::vector<int64_t> visible_rows(const Attention& attention, int64_t query_row) {
  const int64_t heads = attention.queries.size(1);
  const int64_t key_heads = attention.keys.size(1);
  const int64_t token = query_row / heads;
  std::vector<int64_t> rows;
  int64_t earlier = integers(attention.documents->positions)[token];
  if (attention.window > 0) earlier = std::min(earlier, attention.window - 1);
  for (int64_t key = token - earlier; key <= token; ++key)
    rows.push_back((key * key_heads) + (query_row % heads / (heads / key_heads)));
  return rows;
}

float score_scale(const Attention& attention) { return 1 / std::sqrt(static_cast<float>(attention.queries.size(2))); }

// Writes one head's output, and returns the log-sum-exp of its scores.
float attend_row(std::span<float> output, const Attention& attention, int64_t row, const std::vector<int64_t>& keys) {
  std::vector<float> scores(keys.size());
  for (size_t i = 0; i < keys.size(); ++i)
    scores[i] = score_scale(attention) * dot(row_of(attention.queries, row), row_of(attention.keys, keys[i]));
  const float peak = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = std::exp(score - peak);
  std::ranges::fill(output, 0);
  for (size_t i = 0; i < keys.size(); ++i) add_scaled(output, scores[i] / total, row_of(attention.values, keys[i]));
  return peak + std::log(total);
}

}  // namespace

void multiply(const Product& product, int threads) {
  const int64_t columns = product.right.columns();
  int64_t rows = product.left.rows();
  int64_t depth = product.left.columns();
  int64_t first = 0;
  if (product.segments != nullptr) {
    const std::span<const int32_t> offsets = integers(product.segments->offsets);
    first = offsets[product.segment];
    (product.left.transposed ? depth : rows) = offsets[product.segment + 1] - first;
    if (rows == 0) return;
    if (depth == 0) first = 0;
  }
  const int64_t batches = product.result.count() / (product.left.rows() * columns);
  const int64_t panels = (columns + Panels::panel_columns - 1) / Panels::panel_columns;
  constexpr int64_t worth_threads = 8 << 20;
  parallel_for(batches * panels, batches * rows * columns * depth < worth_threads ? 1 : threads, [&](int64_t index) {
    const int64_t batch = index / panels;
    const int64_t place = ((batch * rows) + (product.left.transposed ? 0 : first)) * columns;
    run_rows(
        Panels{matrix_of(product.left, batch, first),
               matrix_of(product.right, batch, product.left.transposed ? first : 0), &numbers(product.result)[place],
               product.addend.defined() ? &numbers(product.addend)[place] : nullptr, rows, columns, depth,
               static_cast<float>(product.scale), static_cast<float>(product.addend_scale)},
        index % panels, (index % panels) + 1);
  });
  const bool is_partial = product.segments != nullptr && !product.left.transposed;
  round_to_type(is_partial ? product.result.rows(first, rows) : product.result);
}

AttentionOutput attend(const Attention& attention) {
  const DeviceTensor& queries = attention.queries;
  AttentionOutput attended{allocate(queries.shape(), queries.type()), allocate({row_count(queries)}, ElementType::f32)};
  for (int64_t row = 0; row < row_count(queries); ++row)
    numbers(attended.log_sums)[row] =
        attend_row(row_of(attended.output, row), attention, row, visible_rows(attention, row));
  round_to_type(attended.output);
  return attended;
}

void attend_to_cache(const CachedAttention& attention) {
  const int64_t heads = attention.queries.size(1);
  const int64_t key_heads = attention.keys.size(1);
  for (int64_t row = 0; row < row_count(attention.queries); ++row) {
    const std::span<const int32_t> spans = integers(attention.spans[row / heads]);
    std::vector<int64_t> visible;
    for (const size_t span : {0, 2}) {
      for (int64_t slot = spans[span]; slot < spans[span] + spans[span + 1]; ++slot)
        visible.push_back((slot * key_heads) + (row % heads / (heads / key_heads)));
    }
    attend_row(row_of(attention.output, row), {attention.queries, attention.keys, attention.values}, row, visible);
  }
  round_to_type(attention.output);
}

AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient) {
  const ElementType type = attention.queries.type();
  AttentionGradients gradients{allocate(attention.queries.shape(), type), allocate(attention.keys.shape(), type),
                               allocate(attention.values.shape(), type)};
  const float scale = score_scale(attention);
  for (int64_t row = 0; row < row_count(attention.queries); ++row) {
    const std::span<const float> query = row_of(attention.queries, row);
    const std::span<const float> upstream = row_of(output_gradient, row);
    const float mean_gradient = dot(upstream, row_of(attended.output, row));
    for (const int64_t key : visible_rows(attention, row)) {
      const float weight =
          std::exp((scale * dot(query, row_of(attention.keys, key))) - numbers(attended.log_sums)[row]);
      const float score_gradient = scale * weight * (dot(upstream, row_of(attention.values, key)) - mean_gradient);
      add_scaled(row_of(gradients.values, key), weight, upstream);
      add_scaled(row_of(gradients.queries, row), score_gradient, row_of(attention.keys, key));
      add_scaled(row_of(gradients.keys, key), score_gradient, query);
    }
  }
  for (const DeviceTensor& gradient : {gradients.queries, gradients.keys, gradients.values}) round_to_type(gradient);
  return gradients;
}

}  // namespace lullwork::reference
