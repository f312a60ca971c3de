// A fuzz target: a parser, what must hold of whatever it accepts, and valid inputs to start from.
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
  // None of them is refused.
  Inputs (*seeds)();
  // What a check may hold at once, beyond a multiple of its input's size.
  int64_t fixed_bytes = 256 << 10;
};

Target delta_target();
Target packed_target();
Target safetensors_target();
Target shard_target();
Target protocol_target();
Target tokenizer_target();
std::span<const Target> all_targets();

// Why the target refused the input, or nothing if it accepted it.
std::string refusal_of(const Target& target, std::string_view input);

class Finding : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

void require(bool holds, const char* promise);
// For a step that nothing can excuse, such as reading what we wrote: an Error from it becomes a finding.
void require_success(const char* promise, const std::function<void()>& step);

// Takes the text up to the separator, and drops that.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace lullwork::fuzz
