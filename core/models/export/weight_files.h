// Streams tensors into the safetensors files that transformers and PEFT read.
#pragma once

#include "core/base/files/files.h"
#include "core/models/export/export_format.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

constexpr int64_t default_max_file_bytes = 5'000'000'000;

void write_weight_file(const Path& file, const Layout& layout, const TensorMaker& make,
                       WeightType type = WeightType::f32);

// Writes model.safetensors, or else numbered files and their index. A file exceeds the limit only if one tensor does.
void write_weight_files(const Path& folder, const Layout& layout, const TensorMaker& make,
                        int64_t max_file_bytes = default_max_file_bytes, WeightType type = WeightType::f32);

}  // namespace lullwork
