// The safetensors format, in which snapshots are stored and models exported.
#pragma once

#include <functional>

#include "core/base/files/files.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Equal tensors give equal bytes, so the hash of these bytes names the weights.
std::string encode_safetensors(const TensorSet& tensors);

// Those bytes are this header, and then each tensor's own.
std::string snapshot_header(const Layout& layout);
std::string_view bytes_of(const Tensor& tensor);

// Gives those bytes in order, making one tensor at a time.
void stream_snapshot(const Layout& layout, const TensorMaker& make, const std::function<void(std::string_view)>& write);

// For tensors of any type. An NF4 tensor is written as bytes, with its shape in the metadata.
std::string encode_stored_tensors(const StoredTensors& tensors);

// Checks every size against the bytes at hand, and copies none. `skip` names tensors that may have any type and shape.
StoredTensors view_safetensors(std::string_view bytes, const std::function<bool(const std::string& name)>& skip = {});

// Widens every type to fp32.
TensorSet decode_safetensors(std::string_view bytes);

// The same, with the file's name in any error.
TensorSet read_safetensors(const Path& path);

}  // namespace lullwork
