// Adds a model's tensors to a GGUF file, with the names, the orientation and the types that llama.cpp expects.
#pragma once

#include "core/models/export/gguf_file.h"
#include "core/models/export/merged_weights.h"

namespace lullwork {

// The weights must live until the file has been written.
void add_tensors(GgufFile& file, const TrainedModel& model, const GgufMapping& mapping, const MergedWeights& weights);

}  // namespace lullwork
