#include "core/models/recipes/fine_tuning.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int64_t wanted_rounds = 40;
constexpr int64_t fewest_rounds = 6;
constexpr int64_t most_step_tokens = 16384;
constexpr int64_t sampled_weights = 1 << 16;

OptimiserSettings optimiser_for(const ModelShape& model, double deviation, int64_t steps) {
  // The longer the run, the further each step's noise adds up.
  const double damping = std::clamp(std::sqrt(64 / static_cast<double>(steps)), 0.2, 1.0);
  const double relative_muon_rate = model.has_adapter() ? 0.1 / model.adapter.scale() : 0.02;
  // Weight decay is off, since it would pull the weights towards zero and not towards the pretrained model.
  return {.muon_rate = with_two_digits(relative_muon_rate * deviation * damping),
          .muon_decay = 0,
          .adam_rate = with_two_digits(0.001 * deviation * damping),
          .adam_decay = 0};
}

}  // namespace

double with_two_digits(double value) {
  const std::string text = formatted("{:.1e}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double matrix_deviation(const StoredTensors& tensors) {
  double squares = 0;
  int64_t count = 0;
  for (const auto& [name, tensor] : tensors) {
    if (!is_hidden_matrix(name, tensor.shape.size())) continue;
    StoredTensor start = tensor;
    start.shape[0] = std::clamp<int64_t>(sampled_weights / start.shape[1], 1, start.shape[0]);
    start.bytes = start.bytes.substr(0, stored_bytes(start.type, start.shape));
    const Tensor sample = start.decoded();
    for (const double value : sample.values) squares += value * value;
    count += std::ssize(sample.values);
    if (!std::isfinite(squares)) fail("The model's tensor {} holds values that are not finite.", name);
  }
  return std::clamp(std::sqrt(squares / static_cast<double>(count)), 1e-3, 1.0);
}

int64_t fine_tuning_context(const ModelShape& model, const FineTuningFacts& facts) {
  const auto power_of_two_from = [](int64_t least) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
  };
  // Little text gets short rows, so that there are enough of them.
  const int64_t for_text = std::clamp<int64_t>(power_of_two_from(facts.data_tokens / 256), 64, 1024);
  const int64_t for_conversations =
      facts.conversation_tokens > 0 ? std::clamp<int64_t>(power_of_two_from(facts.conversation_tokens), 256, 2048) : 0;
  const int64_t wanted = std::max(facts.has_text || facts.conversation_tokens == 0 ? for_text : 0, for_conversations);
  return std::min(wanted, model.positions());
}

int64_t fine_tuning_tokens(const FineTuningFacts& facts) {
  constexpr int64_t plenty = 50'000'000;
  return std::max<int64_t>(1, std::clamp(plenty, facts.data_tokens, 2 * facts.data_tokens));
}

Recipe fine_tuning_recipe(const ModelShape& model, const FineTuningFacts& facts, int64_t tokens, int64_t volunteers) {
  const int64_t rows_each = std::clamp<int64_t>(tokens / (fine_tuning_steps * volunteers * model.context), 1,
                                                std::max<int64_t>(1, most_step_tokens / model.context));
  const int64_t total_steps = ((tokens - 1) / (rows_each * volunteers * model.context)) + 1;
  const int64_t steps =
      std::clamp<int64_t>(total_steps / wanted_rounds, std::clamp<int64_t>(total_steps / fewest_rounds, 1, 10), 25);
  return {.steps = steps,
          .rows_per_step = rows_each * volunteers,
          .min_rows = std::max<int64_t>(1, rows_each / 4),
          .warmup_steps = std::min<int64_t>(100, total_steps / 20),
          .ramp_steps = std::min<int64_t>(4, steps / 4),
          .optimiser = optimiser_for(model, facts.deviation, total_steps)};
}

}  // namespace lullwork
