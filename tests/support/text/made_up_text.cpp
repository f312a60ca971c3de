#include "tests/support/text/made_up_text.h"

#include <array>

#include "core/base/random.h"

namespace lullwork {

std::string made_up_text(size_t bytes, uint64_t seed) {
  constexpr std::array words = {"the ", "crowd ", "trains ", "a ", "small ", "model ", "while ", "games ", "sleep.\n"};
  Random random(seed);
  std::string text;
  while (text.size() < bytes) text += words.at(random.below(words.size()));
  text.resize(bytes);
  return text;
}

}  // namespace lullwork
