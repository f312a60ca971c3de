#include "tests/fuzz/target.h"

#include <array>

namespace lullwork::fuzz {

std::span<const Target> all_targets() {
  static const std::array targets = {delta_target(),       jinja_target(), packed_target(),   rollouts_target(),
                                     safetensors_target(), shard_target(), protocol_target(), tokenizer_target()};
  return targets;
}

std::string refusal_of(const Target& target, std::string_view input) {
  try {
    target.check(input);
    return "";
  } catch (const Error& error) {
    std::string reason = error.what();
    require(!reason.empty() && printable(reason) == reason, "A refusal gives a reason that cannot steer a terminal.");
    return reason;
  }
}

void require(bool holds, const char* promise) {
  if (!holds) throw Finding(formatted("This does not hold: {}", promise));
}

void require_success(const char* promise, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw Finding(formatted("This does not hold: {} {}", promise, printable(error.what())));
  }
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

}  // namespace lullwork::fuzz
