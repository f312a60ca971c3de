#include "core/tensors/files/streamed_snapshot.h"

#include "core/tensors/files/safetensors.h"

namespace lullwork {

StreamedSnapshot::StreamedSnapshot(std::string blob, std::string_view before, Layout layout, PartWriter write)
    : blob_(std::move(blob)), layout_(std::move(layout)), write_(std::move(write)) {
  if (!before.empty()) require_layout(layout_of(before_ = view_safetensors(before)), layout_, "outer " + blob_);
  const std::string header = snapshot_header(layout_);
  write_(blob_, 0, header);
  int64_t offset = std::ssize(header);
  for (const auto& [name, shape] : layout_) {
    offsets_[name] = offset;
    offset += stored_bytes(NumberType::f32, shape);
  }
}

TensorSet StreamedSnapshot::take(const std::string& name) const {
  if (before_.empty()) return zeros({{name, layout_.at(name)}});
  TensorSet one;
  one[name] = before_.at(name).decoded();
  return one;
}

void StreamedSnapshot::put(const TensorSet& some) const {
  for (const auto& [name, tensor] : some) write_(blob_, offsets_.at(name), bytes_of(tensor));
}

}  // namespace lullwork
