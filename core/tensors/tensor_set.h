// Outside the engine, weights are held as named arrays of floats.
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
  // The values are in row-major order.
  std::vector<float> values;

  bool operator==(const Tensor&) const = default;
};

// Both maps are ordered by name, which is also the order of the tensors in every stored format.
using TensorSet = std::map<std::string, Tensor>;
using Layout = std::map<std::string, Shape>;
// Produces a tensor on demand, so that a model can be handled one tensor at a time.
using TensorMaker = std::function<Tensor(const std::string& name)>;

constexpr size_t max_tensor_rank = 8;

// Both throw an Error if a shape is empty along an axis or too large to count.
int64_t element_count(const Shape& shape);
int64_t element_count(const Layout& layout);

Layout layout_of(const TensorSet& tensors);
TensorSet zeros(const Layout& layout);
TensorSet make_all(const Layout& layout, const TensorMaker& make);

Tensor transposed(const Tensor& matrix);

// Throws an Error that names the first tensor that is missing, extra or misshapen. `what` names the data in the
// message.
void require_layout(const Layout& found, const Layout& expected, std::string_view what);

// Returns the cosine similarity of two sets of one layout, or 0 if either is all zeros.
double cosine(const TensorSet& first, const TensorSet& second);

}  // namespace lullwork
