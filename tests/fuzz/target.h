// A fuzz target has a parser, the properties that every accepted input must have, and valid inputs to start from.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>

#include "core/base/error.h"

namespace lullwork::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Throws an Error to refuse the input. Any other exception is a finding.
  void (*check)(std::string_view input);
  // The check must accept every seed.
  Inputs (*seeds)();
  // A check may hold this much memory at once, in addition to a multiple of its input's size.
  int64_t fixed_bytes = 256 << 10;
};

Target delta_target();
Target jinja_target();
Target packed_target();
Target rollouts_target();
Target safetensors_target();
Target shard_target();
Target protocol_target();
Target tokenizer_target();
std::span<const Target> all_targets();

// Returns why the target refused the input, or an empty string if it accepted the input.
std::string refusal_of(const Target& target, std::string_view input);

class Finding : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

void require(bool holds, const char* promise);
// Runs a step that must never fail, such as reading what we wrote. An Error from the step becomes a finding.
void require_success(const char* promise, const std::function<void()>& step);

// Returns the text before the separator, and removes both from `text`.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace lullwork::fuzz
