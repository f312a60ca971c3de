// Named arrays of floats, the form in which weights live outside the engine.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

using Shape = std::vector<int64_t>;

struct Tensor {
  Shape shape;
  std::vector<float> values;  // Row-major.

  bool operator==(const Tensor&) const = default;
};

// Both are ordered by name, which is the order of every stored form.
using TensorSet = std::map<std::string, Tensor>;
using Layout = std::map<std::string, Shape>;
// For a model that is handled one tensor at a time.
using TensorMaker = std::function<Tensor(const std::string& name)>;

constexpr size_t max_tensor_rank = 8;

// Refuses a shape that is empty along an axis or too large to count.
int64_t element_count(const Shape& shape);
int64_t element_count(const Layout& layout);

Layout layout_of(const TensorSet& tensors);
TensorSet zeros(const Layout& layout);
TensorSet make_all(const Layout& layout, const TensorMaker& make);

// Of a matrix.
Tensor transposed(const Tensor& matrix);

// Names the first tensor that is missing, extra or misshapen in `what`.
void require_layout(const Layout& found, const Layout& expected, std::string_view what);

// 1 where the sets point the same way, 0 where they are unrelated or either is zero.
double cosine(const TensorSet& first, const TensorSet& second);

}  // namespace lullwork
