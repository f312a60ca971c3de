// Reads a snapshot and writes its successor one tensor at a time, so that neither is held in memory.
#pragma once

#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Writes the bytes at `offset` in the named blob. Several threads may call it at once, and in any order.
using PartWriter = std::function<void(const std::string& blob, int64_t offset, std::string_view bytes)>;

class StreamedSnapshot {
 public:
  // An empty `previous` snapshot stands for zeros. Its bytes must outlive this object.
  StreamedSnapshot(std::string blob, std::string_view previous, Layout layout, PartWriter writer);

  const Layout& layout() const { return layout_; }
  // Returns a set that holds only this tensor of the previous snapshot.
  TensorSet read(const std::string& name) const;
  // Each tensor of the layout must be written exactly once.
  void write(const TensorSet& tensors) const;

 private:
  std::string blob_;
  Layout layout_;
  PartWriter writer_;
  StoredTensors previous_;
  std::map<std::string, int64_t> offsets_;
};

}  // namespace lullwork
