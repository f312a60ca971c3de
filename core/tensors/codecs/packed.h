// Packs gradients and activations for transfer, either in fp32 or in 8 bits with one scale for every 64 numbers.
#pragma once

#include "core/tensors/tensor_set.h"

namespace lullwork {

constexpr bool is_valid_packed_bits(int64_t bits) { return bits == 8 || bits == 32; }

// The size in bytes depends on the layout alone, so it is known before a byte is sent.
int64_t packed_size(const Layout& layout, int64_t bits);

// Throws NotFinite if training has diverged.
std::string pack(const Layout& layout, const TensorMaker& make, int64_t bits);

// A view of packed tensors. The constructor validates all the bytes, which must outlive the view.
class PackedTensors {
 public:
  explicit PackedTensors(std::string_view bytes);
  explicit PackedTensors(std::string&&) = delete;

  const Layout& layout() const { return layout_; }
  Tensor tensor(const std::string& name) const;

 private:
  uint32_t bits_ = 0;
  Layout layout_;
  std::map<std::string, std::string_view> bodies_;
};

}  // namespace lullwork
