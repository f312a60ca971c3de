#include "core/engine/quantised_matrix.h"

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/custom_function.h>

#include <bit>
#include <cstring>

#include "core/tensors/nf4.h"

namespace lullwork {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Product : torch::autograd::Function<Product> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const QuantisedMatrix* matrix) {
    // The context holds only libtorch's own kinds of value.
    context->saved_data["matrix"] = std::bit_cast<int64_t>(matrix);
    return input.matmul(matrix->widened(input.scalar_type()));
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto* const matrix = std::bit_cast<const QuantisedMatrix*>(context->saved_data["matrix"].toInt());
    return {gradients[0].matmul(matrix->widened(gradients[0].scalar_type()).t()), {}};
  }
};

std::string level_pairs() {
  std::vector<float> levels;
  for (size_t byte = 0; byte < 256; ++byte) levels.insert(levels.end(), {nf4_levels[byte & 15], nf4_levels[byte >> 4]});
  return encode_values(levels, NumberType::f32);
}

}  // namespace

at::Tensor upload_bytes(std::string_view bytes, at::ScalarType type, at::Device device) {
  // A file's bytes need not be aligned.
  const at::Tensor host = at::empty({std::ssize(bytes)}, at::kByte);
  std::memcpy(host.mutable_data_ptr(), bytes.data(), bytes.size());
  return host.view(type).to(device);
}

QuantisedMatrix::QuantisedMatrix(const StoredTensor& stored, bool inputs_first, at::Device device)
    : shape_(stored.shape), inputs_first_(inputs_first), level_pairs_(upload_bytes(level_pairs(), at::kLong, device)) {
  const size_t scale_bytes = 2 * nf4_blocks(element_count(shape_));
  scales_ = upload_bytes(stored.bytes.substr(0, scale_bytes), at::kBFloat16, device).unsqueeze(1);
  codes_ = upload_bytes(stored.bytes.substr(scale_bytes), at::kByte, device);
}

at::Tensor QuantisedMatrix::project(const at::Tensor& input) const { return Product::apply(input, this); }

at::Tensor QuantisedMatrix::widened(at::ScalarType type) const {
  const at::Tensor blocks = level_pairs_.index_select(0, codes_.to(at::kInt)).view(at::kFloat).view({-1, nf4_block});
  const at::Tensor matrix =
      blocks.mul_(scales_.to(at::kFloat)).flatten().narrow(0, 0, element_count(shape_)).view(shape_).to(type);
  return inputs_first_ ? matrix : matrix.t();
}

}  // namespace lullwork
