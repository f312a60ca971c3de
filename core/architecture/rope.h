// Computes the frequencies of rotary position embedding (RoPE), with the model's scaling if it has one. `pair` counts
// the pairs of channels in a head, from 0 up to half of the rotated width.
#pragma once

#include <cstdint>

#include "core/architecture/model_shape.h"

namespace lullwork {

// Returns the angle in radians by which the pair turns from one token to the next.
double rope_frequency(const ModelShape& shape, int64_t pair);

// Returns the number by which scaling divides the pair's frequency. GGUF stores Llama 3's scaling in this form.
double rope_frequency_divisor(const ModelShape& shape, int64_t pair);

// Returns the factor by which YaRN multiplies the rotated channels, unless a model states its own.
double usual_yarn_attention_factor(double factor, double strength = 1);

}  // namespace lullwork
