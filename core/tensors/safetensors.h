// The safetensors format, in which snapshots are stored and models exported.
#pragma once

#include "core/base/files.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

// Equal tensors give equal bytes, so the hash of these bytes names the weights.
std::string encode_safetensors(const TensorSet& tensors);

// Reads F32 tensors, checking every size against the bytes at hand.
TensorSet decode_safetensors(std::string_view bytes);

// The same, with the file's name in any error.
TensorSet read_safetensors(const Path& path);

}  // namespace lullwork
