#include "core/engine/torch/kernels/thin_matmul.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/engine/torch/kernels/cpu_threads.h"
#include "core/tensors/simd/cpu_lanes.h"

namespace lullwork {

#ifdef _MSC_VER

// The kernel needs vector types, which MSVC lacks.
bool multiply_thin(const ThinProduct& /*product*/) { return false; }

#else

namespace {

constexpr int64_t max_thin_rows = 128;
constexpr int64_t vector_lanes = 8;
using Vector = float __attribute__((vector_size(4 * vector_lanes)));

// A row of the kernel is a block of the matrix's rows. Each weight is read once from memory, and multiplies a vector
// of the left rows' values, so nothing is summed across lanes. The twelve sums fit into AVX2's registers.
template <int64_t Vectors>
struct ThinKernel {
  static constexpr int64_t panel_rows = Vectors * vector_lanes;
  static constexpr int64_t block = 6;

  ThinProduct product;
  // The left rows are transposed in panels: (panels, depth, panel_rows).
  const float* panels;

  void operator()(CpuLanes /*lanes*/, int64_t index) const {
    for (int64_t first_row = 0; first_row < product.rows; first_row += panel_rows)
      multiply_panel(first_row, index * block);
  }

  void multiply_panel(int64_t first_row, int64_t first_column) const {
    const int64_t depth = product.depth;
    const float* const panel = panels + (first_row * depth);
    std::array<const float*, block> weights{};
    for (int64_t j = 0; j < block; ++j)
      weights[j] = product.matrix + (std::min(first_column + j, product.columns - 1) * depth);
    const float* const upcoming =
        product.matrix + (std::min(first_column + (2 * block), product.columns - block) * depth);
    std::array<std::array<Vector, Vectors>, block> sums{};
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k) {
      __builtin_prefetch(upcoming + (k * block), 0, 2);
      std::array<Vector, Vectors> values;
#pragma GCC unroll 2
      for (int64_t v = 0; v < Vectors; ++v)
        std::memcpy(&values[v], panel + (k * panel_rows) + (v * vector_lanes), sizeof(Vector));
#pragma GCC unroll 6
      for (int64_t j = 0; j < block; ++j) {
#pragma GCC unroll 2
        for (int64_t v = 0; v < Vectors; ++v) sums[j][v] += weights[j][k] * values[v];
      }
    }
    std::array<std::array<float, panel_rows>, block> results;
    std::memcpy(&results, &sums, sizeof sums);
    for (int64_t i = 0; i < std::min(panel_rows, product.rows - first_row); ++i) {
      float* const out = product.out + ((first_row + i) * product.columns) + first_column;
      for (int64_t j = 0; j < std::min(block, product.columns - first_column); ++j)
        out[j] = (product.alpha * results[j][i]) + (product.beta == 0 ? 0 : product.beta * out[j]);
    }
  }
};

template <int64_t Vectors>
void run_thin_kernel(const ThinProduct& product) {
  using Kernel = ThinKernel<Vectors>;
  constexpr int64_t panel_rows = Kernel::panel_rows;
  constexpr int64_t line_floats = 16;
  const int64_t count = (product.rows + panel_rows - 1) / panel_rows * panel_rows * product.depth;
  // The panels begin at a cache line, so that no load spans two.
  std::vector<float> storage(count + line_floats);
  float* const panels = storage.data() + (-(reinterpret_cast<uintptr_t>(storage.data()) / sizeof(float)) % line_floats);
  for (int64_t row = 0; row < product.rows; ++row) {
    float* const target = panels + (row / panel_rows * panel_rows * product.depth) + (row % panel_rows);
    for (int64_t k = 0; k < product.depth; ++k) target[k * panel_rows] = product.left[(row * product.depth) + k];
  }
  parallel_for_on_cpu((product.columns + Kernel::block - 1) / Kernel::block, 1 + (2048 / product.depth),
                      [&](int64_t first, int64_t end) { run_rows(Kernel{product, panels}, first, end); });
}

}  // namespace

bool multiply_thin(const ThinProduct& product) {
  if (product.rows > max_thin_rows || product.columns < 16 || best_simd_level() == SimdLevel::basic) return false;
  product.rows <= vector_lanes ? run_thin_kernel<1>(product) : run_thin_kernel<2>(product);
  return true;
}

#endif

}  // namespace lullwork
