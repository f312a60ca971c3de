#include "core/tensors/tensor_set.h"

#include <cmath>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int64_t max_elements = int64_t{1} << 40;

std::string describe(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(std::to_string(size));
  return formatted("({})", joined(sizes, ", "));
}

}  // namespace

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1 || size > max_elements / count) fail("No tensor can have the shape {}.", describe(shape));
    count *= size;
  }
  return count;
}

int64_t element_count(const Layout& layout) {
  int64_t count = 0;
  for (const auto& [name, shape] : layout) count += element_count(shape);
  return count;
}

Layout layout_of(const TensorSet& tensors) {
  Layout layout;
  for (const auto& [name, tensor] : tensors) layout[name] = tensor.shape;
  return layout;
}

TensorSet zeros(const Layout& layout) {
  TensorSet tensors;
  for (const auto& [name, shape] : layout) tensors[name] = {shape, std::vector<float>(element_count(shape))};
  return tensors;
}

void require_layout(const Layout& found, const Layout& expected, std::string_view what) {
  for (const auto& [name, shape] : expected) {
    const auto match = found.find(name);
    if (match == found.end()) fail("The {} lacks the tensor {}.", what, name);
    if (match->second != shape) {
      fail("In the {}, {} has the shape {} instead of {}.", what, name, describe(match->second), describe(shape));
    }
  }
  for (const auto& [name, shape] : found) {
    if (!expected.contains(name)) fail("The {} holds the unexpected tensor {}.", what, printable(name));
  }
}

double cosine(const TensorSet& first, const TensorSet& second) {
  require_layout(layout_of(second), layout_of(first), "second set of tensors");
  double product = 0;
  double first_square = 0;
  double second_square = 0;
  for (const auto& [name, tensor] : first) {
    const std::vector<float>& others = second.at(name).values;
    for (size_t i = 0; i < others.size(); ++i) {
      const double one = tensor.values[i];
      const double other = others[i];
      product += one * other;
      first_square += one * one;
      second_square += other * other;
    }
  }
  return product == 0 ? 0 : product / std::sqrt(first_square * second_square);
}

TensorSet make_all(const Layout& layout, const TensorMaker& make) {
  TensorSet tensors;
  for (const auto& [name, shape] : layout) tensors[name] = make(name);
  return tensors;
}

Tensor transposed(const Tensor& matrix) {
  const int64_t rows = matrix.shape.at(0);
  const int64_t columns = matrix.shape.at(1);
  Tensor result{{columns, rows}, std::vector<float>(matrix.values.size())};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      result.values[(column * rows) + row] = matrix.values[(row * columns) + column];
  }
  return result;
}

}  // namespace lullwork
