// A model's shape from its config.json, read as transformers reads it.
#pragma once

#include "core/architecture/model_shape.h"

namespace lullwork {

// Refuses, by name, whatever this engine would compute differently.
ModelShape shape_from_config(std::string_view config_json);

// In transformers.
const char* language_model_class(Architecture architecture);

}  // namespace lullwork
