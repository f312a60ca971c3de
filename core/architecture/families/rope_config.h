// Reads and writes the keys of config.json that describe rotary position embedding.
#pragma once

#include "core/architecture/model_shape.h"
#include "core/base/json.h"

namespace lullwork {

// Returns the object that holds RoPE's settings, which is empty if the config has none.
Json rope_settings_in(const Json& config);

// Sets the shape's base, scaling and rotated width. Its sizes and positions must have been read already.
void read_rope(const Json& config, double default_base, ModelShape& shape);

// Version 4 of transformers reads rope_theta and rope_scaling, and version 5 reads rope_parameters. This gives all
// three.
Json write_rope(const ModelShape& shape);

}  // namespace lullwork
