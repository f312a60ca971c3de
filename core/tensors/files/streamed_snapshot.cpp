#include "core/tensors/files/streamed_snapshot.h"

#include "core/tensors/files/safetensors.h"

namespace lullwork {

StreamedSnapshot::StreamedSnapshot(std::string blob, std::string_view previous, Layout layout, PartWriter writer)
    : blob_(std::move(blob)), layout_(std::move(layout)), writer_(std::move(writer)) {
  if (!previous.empty()) {
    previous_ = view_safetensors(previous);
    require_layout(layout_of(previous_), layout_, "outer " + blob_);
  }
  const std::string header = snapshot_header(layout_);
  writer_(blob_, 0, header);
  int64_t offset = std::ssize(header);
  for (const auto& [name, shape] : layout_) {
    offsets_[name] = offset;
    offset += stored_bytes(NumberType::f32, shape);
  }
}

TensorSet StreamedSnapshot::read(const std::string& name) const {
  if (previous_.empty()) return zeros({{name, layout_.at(name)}});
  TensorSet tensors;
  tensors[name] = previous_.at(name).decoded();
  return tensors;
}

void StreamedSnapshot::write(const TensorSet& tensors) const {
  for (const auto& [name, tensor] : tensors) writer_(blob_, offsets_.at(name), bytes_of(tensor));
}

}  // namespace lullwork
