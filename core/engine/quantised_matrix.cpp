#include "core/engine/quantised_matrix.h"

#include "core/engine/transfers.h"
#include "core/tensors/nf4.h"

namespace lullwork {
namespace {

std::string level_pairs() {
  std::vector<float> levels;
  for (size_t byte = 0; byte < 256; ++byte) levels.insert(levels.end(), {nf4_levels[byte & 15], nf4_levels[byte >> 4]});
  return encode_values(levels, NumberType::f32);
}

}  // namespace

QuantisedMatrix::QuantisedMatrix(const StoredTensor& stored, at::Device device)
    : shape_(stored.shape), level_pairs_(upload_bytes(level_pairs(), at::kLong, device)) {
  const size_t scale_bytes = 2 * nf4_blocks(element_count(shape_));
  scales_ = upload_bytes(stored.bytes.substr(0, scale_bytes), at::kBFloat16, device).unsqueeze(1);
  codes_ = upload_bytes(stored.bytes.substr(scale_bytes), at::kByte, device);
}

at::Tensor QuantisedMatrix::widened(at::ScalarType type) const {
  const at::Tensor blocks = level_pairs_.index_select(0, codes_.to(at::kInt)).view(at::kFloat).view({-1, nf4_block});
  return blocks.mul_(scales_.to(at::kFloat)).flatten().narrow(0, 0, element_count(shape_)).view(shape_).to(type);
}

}  // namespace lullwork
