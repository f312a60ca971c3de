// Finds out which of a pretrained model's files matter, whether they are in a folder or on the hub.
#pragma once

#include <string>
#include <vector>

#include "core/architecture/model_shape.h"
#include "core/hub/model_files.h"

namespace lullwork {

struct ModelContents {
  ModelShape shape;
  // These name the safetensors files, in order. Each is among the model's files.
  std::vector<std::string> weight_names;
};

// Reads config.json and the index of the weight files. It refuses any other kind of folder, and says what that is.
ModelContents read_contents(const ModelFiles& files);

// Fetches the files that describe the tokenizer.
void fetch_tokenizer(const ModelFiles& files);

}  // namespace lullwork
