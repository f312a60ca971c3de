// Codes deltas and updates at 2 bits a weight, with four values fitted to each block of 512 weights.
#pragma once

#include <functional>

#include "core/base/error.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

class NotFinite : public Error {
 public:
  using Error::Error;
};

// The size depends on the layout alone, so it is known before a byte is sent.
int64_t coded_size(const Layout& layout);

// As BlockCoder writes it.
struct CodedTensor {
  explicit CodedTensor(int64_t weights);

  std::vector<uint16_t> codebooks;
  std::vector<uint8_t> codes;
};

// Both throw NotFinite for a run that has diverged.
std::string write_delta(const Layout& layout, const std::function<CodedTensor(const std::string& name)>& code);
std::string encode_delta(const TensorSet& tensors);
// Into one, from coded deltas of one tensor each, in the order of their names.
std::string join_deltas(const std::vector<std::string>& parts);

// A delta or an update that has been checked whole. It views bytes that must outlive it.
class CodedDelta {
 public:
  explicit CodedDelta(std::string_view bytes);
  explicit CodedDelta(std::string&&) = delete;

  const Layout& layout() const { return layout_; }
  float largest_magnitude() const { return largest_magnitude_; }

  // Scaling by 1 is exact, which leaves one fp32 addition a weight: the same bits on every machine.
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
