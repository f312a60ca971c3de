// Turns hidden states into sampled tokens. Generating and verifying both do this, and so agree on every draw.
#pragma once

#include "core/engine/model/device_model.h"

namespace lullwork {

// TokenSampling explains the figures.
struct TokenDraw {
  uint32_t token = 0;
  float gap = 0;
  float log_prob = 0;
  float log_sum = 0;
};

// Draws a token for each row of `hidden` (N, C), with the noise of that row's key. If `claimed` (N) is defined, the
// figures are those of the claimed tokens. It waits for the device, and throws if the model's output is not finite.
std::vector<TokenDraw> draw_tokens(const DeviceModel& model, const DeviceTensor& hidden, std::span<const uint64_t> keys,
                                   double temperature, const DeviceTensor& claimed = {});

}  // namespace lullwork
