// Computes the frequencies of rotary position embedding (RoPE), with Llama 3's scaling if the model has that. `pair`
// counts the pairs of channels in a head, from 0 up to half of the head's width.
#pragma once

#include <cstdint>

#include "core/architecture/model_shape.h"

namespace lullwork {

// Returns the angle in radians by which the pair turns from one token to the next.
double rope_frequency(const ModelShape& shape, int64_t pair);

// Returns the number by which scaling divides the pair's frequency. GGUF stores the scaling in this form.
double rope_frequency_divisor(const ModelShape& shape, int64_t pair);

}  // namespace lullwork
