// A KernelSet says which of the back end's fast kernels a device uses in place of libtorch's plain operations.
#pragma once

#include <bitset>
#include <cstdint>

namespace lullwork {

enum class Kernel : uint8_t {
  matmul,
  norm,
  rope,
  swiglu,
  cross_entropy,
  adam,
  muon,
  delta_codec,
  nf4,
  cached_attention,
  sampling,
  flash_attention
};

class KernelSet {
 public:
  bool has(Kernel kernel) const { return members_[static_cast<size_t>(kernel)]; }
  void add(Kernel kernel) { members_[static_cast<size_t>(kernel)] = true; }

 private:
  std::bitset<32> members_;
};

}  // namespace lullwork
