// Codes deltas and updates at 2 bits a weight, with four levels fitted to each block of 512 weights.
#pragma once

#include <functional>

#include "core/tensors/not_finite.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

// The size in bytes depends on the layout alone, so it is known before a byte is sent.
int64_t coded_size(const Layout& layout);

// Holds what BlockCoder writes for one tensor.
struct CodedTensor {
  explicit CodedTensor(int64_t weights);

  std::vector<uint16_t> codebooks;
  std::vector<uint8_t> codes;
};

// Both functions throw NotFinite if training has diverged. write_delta() lets a device do the quantising.
std::string write_delta(const Layout& layout, const std::function<CodedTensor(const std::string& name)>& code);
std::string encode_delta(const TensorSet& tensors);
// Concatenates coded deltas into one. Each part must hold one tensor, and they must come in the order of their names.
std::string join_deltas(const std::vector<std::string>& parts);

// A view of a coded delta or update. The constructor validates all the bytes, which must outlive the view.
class CodedDelta {
 public:
  explicit CodedDelta(std::string_view bytes);
  explicit CodedDelta(std::string&&) = delete;

  const Layout& layout() const { return layout_; }
  float largest_magnitude() const { return largest_magnitude_; }

  // A scale of 1 is exact and leaves one fp32 addition a weight, which gives the same bits on every machine.
  // The target may hold further tensors, which stay as they are.
  void add_to(TensorSet& target, float scale = 1) const;
  void add_tensor_to(const std::string& name, Tensor& target, float scale) const;
  TensorSet decoded() const;
  std::vector<float> values_of(const std::string& name) const;

 private:
  struct Coded {
    std::string_view codebooks;
    std::string_view codes;

    void add_to(std::vector<float>& values, float scale) const;
  };

  Layout layout_;
  std::map<std::string, Coded> tensors_;
  float largest_magnitude_ = 0;
};

}  // namespace lullwork
