#include "core/engine/sampling/token_draws.h"

#include <algorithm>
#include <cmath>

#include "core/engine/backend/transfers.h"
#include "core/tensors/not_finite.h"

namespace lullwork {

std::vector<TokenDraw> draw_tokens(const DeviceModel& model, const DeviceTensor& hidden, std::span<const uint64_t> keys,
                                   double temperature, const DeviceTensor& claimed) {
  Backend& backend = model.backend();
  const int64_t count = hidden.size(0);
  const DeviceTensor key_halves = backend.allocate({count, 2}, ElementType::i32);
  backend.upload(key_halves, {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()});
  const DeviceTensor tokens = backend.allocate({count}, ElementType::i32);
  const DeviceTensor figures = backend.allocate({count, 3}, ElementType::f32);
  const int64_t chunk = model.head().tokens_per_chunk(ElementType::f32, hidden.type());
  for (int64_t first = 0; first < count; first += chunk) {
    const int64_t rows = std::min(chunk, count - first);
    backend.sample({.logits = model.head().logits(hidden.rows(first, rows)),
                    .keys = key_halves.rows(first, rows),
                    .temperature = static_cast<float>(temperature),
                    .claimed = claimed.defined() ? claimed.rows(first, rows) : DeviceTensor(),
                    .tokens = tokens.rows(first, rows),
                    .figures = figures.rows(first, rows)});
  }
  const std::vector<int32_t> ids = indices_to_host(backend, tokens);
  const std::vector<float> values = copy_to_host(backend, figures).values;
  std::vector<TokenDraw> draws(count);
  for (int64_t i = 0; i < count; ++i) {
    draws[i] = {static_cast<uint32_t>(ids[i]), values[3 * i], values[(3 * i) + 1], values[(3 * i) + 2]};
    model.require_no_overflow(draws[i].log_sum);
    if (!std::isfinite(draws[i].log_sum)) fail<NotFinite>("The model's output is not finite.");
  }
  return draws;
}

}  // namespace lullwork
