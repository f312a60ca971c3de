// Computes the reference back end's matrix products and attention, which take nearly all of its time.
#pragma once

#include "core/engine/backend/operands.h"

namespace lullwork::reference {

void multiply(const Product& product, int threads);
AttentionOutput attend(const Attention& attention);
void attend_to_cache(const CachedAttention& attention);
AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient);

}  // namespace lullwork::reference
