// A snapshot that is read and written a tensor at a time.
#pragma once

#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Takes the bytes from `offset` on of the named blob. Several threads may call it at once, in no order.
using PartWriter = std::function<void(const std::string& blob, int64_t offset, std::string_view bytes)>;

class StreamedSnapshot {
 public:
  // An empty `before` stands for zeros. Its bytes must outlive this.
  StreamedSnapshot(std::string blob, std::string_view before, Layout layout, PartWriter write);

  const Layout& layout() const { return layout_; }
  TensorSet take(const std::string& name) const;
  // Each tensor must be put once.
  void put(const TensorSet& some) const;

 private:
  std::string blob_;
  Layout layout_;
  PartWriter write_;
  StoredTensors before_;
  std::map<std::string, int64_t> offsets_;
};

}  // namespace lullwork
