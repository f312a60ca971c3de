// A model as a Hugging Face folder: config.json, model.safetensors and a tokenizer that reads bytes.
#pragma once

#include "core/base/files.h"
#include "core/jobs/model_shape.h"

namespace lullwork {

struct StoredModel {
  ModelShape shape;
  // A safetensors file.
  Path weights;
};

// Into a folder that exists.
void write_hugging_face(const Path& folder, const StoredModel& model);

// Refuses, by name, whatever this engine would compute differently from transformers.
StoredModel read_hugging_face(const Path& folder);

}  // namespace lullwork
