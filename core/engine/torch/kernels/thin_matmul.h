// Multiplies a few rows by a large fp32 matrix on a CPU, as each step of text generation does. The libraries first
// copy the matrix into a layout of their own, which here takes longer than the product itself.
#pragma once

#include <cstdint>

namespace lullwork {

// Describes out = beta x out + alpha x left matrix^T. All three are row-major and have no gaps.
struct ThinProduct {
  float* out;           // (rows, columns)
  const float* left;    // (rows, depth)
  const float* matrix;  // (columns, depth)
  int64_t rows;
  int64_t columns;
  int64_t depth;
  float beta;
  float alpha;
};

// Returns false, and does nothing, where a library is the faster choice.
bool multiply_thin(const ThinProduct& product);

}  // namespace lullwork
