// Reads a model's shape from its config.json, as transformers does.
#pragma once

#include "core/architecture/model_shape.h"

namespace lullwork {

// Refuses, by name, any setting that the engine would compute differently.
ModelShape shape_from_config(std::string_view config_json);

}  // namespace lullwork
