#include "core/methods/rollouts/rollout_options.h"

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"

namespace lullwork {

std::vector<Setting> RolloutOptions::settings(const std::string& method, int64_t min_samples, double min_temperature) {
  return {
      integer_setting(method + ".samples", samples, min_samples, max_samples, "Each prompt gets this many answers.")
          .as_fixed(),
      integer_setting(method + ".max_tokens", max_tokens, 1, 16384, "An answer is cut off after this many tokens.")
          .as_fixed(),
      number_setting(method + ".temperature", temperature, min_temperature, 10,
                     "The answers are sampled at this temperature.")
          .as_fixed(),
      number_setting(method + ".unit_seconds", unit_seconds, 0.1, 300,
                     "A device gets about this many seconds of answers to write at a time, or more in a large crowd.")};
}

// A reference may give only the final answer, so even short references leave the model room to reason.
void RolloutOptions::choose_defaults(const StartingPoint& start) {
  const int64_t reference = start.facts.prompts.reference_tokens;
  const auto wanted = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(reference)));
  const int64_t positions = start.model.positions();
  const int64_t room = std::max(positions / 4, positions - start.facts.prompts.long_tokens);
  max_tokens = std::min(reference == 0 ? 512 : std::clamp<int64_t>(wanted, 256, 2048), room);
}

void RolloutOptions::fit_context(ModelShape& model, const StartingPoint& start) const {
  constexpr int64_t step = 64;
  model.context = std::min(model.positions(), (start.facts.prompts.long_tokens + max_tokens + step - 1) / step * step);
}

void RolloutOptions::validate(const std::string& method, const ModelShape& model) const {
  if (max_tokens >= model.context)
    fail("{}.max_tokens is {}, which leaves no room for a prompt in a context of {} tokens.", method, max_tokens,
         model.context);
}

}  // namespace lullwork
