// Reads and writes the safetensors format, in which snapshots are stored and models exported.
#pragma once

#include <functional>

#include "core/base/files/files.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Equal tensors give equal bytes, so the hash of these bytes names the weights.
std::string encode_safetensors(const TensorSet& tensors);

// A snapshot consists of this header, followed by bytes_of() each tensor.
std::string snapshot_header(const Layout& layout);
std::string_view bytes_of(const Tensor& tensor);
// The tensors must outlive the views that this returns.
StoredTensors view_of(const TensorSet& tensors);

// Passes the bytes of a snapshot to `write` in order, and holds only one tensor at a time.
void stream_snapshot(const Layout& layout, const TensorMaker& make, const std::function<void(std::string_view)>& write);

// Encodes tensors of any number type. An NF4 tensor is written as bytes, with its shape in the metadata.
std::string encode_stored_tensors(const StoredTensors& tensors);

// Checks every size against the bytes at hand, and copies no values. The tensors that `skip` accepts are left out, so
// they may have any type and shape.
StoredTensors view_safetensors(std::string_view bytes, const std::function<bool(const std::string& name)>& skip = {});

// Widens every type to fp32.
TensorSet decode_safetensors(std::string_view bytes);

// Reads and decodes a file. Any error names the file.
TensorSet read_safetensors(const Path& path);

}  // namespace lullwork
