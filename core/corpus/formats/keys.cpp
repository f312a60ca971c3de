#include "core/corpus/formats/keys.h"

#include <algorithm>

#include "core/base/text.h"

namespace lullwork::formats {

std::string plain_key(std::string_view key) {
  // With the two bytes of a no-break space.
  std::string plain = lower_case(trimmed(key, " \t\n\xC2\xA0"));
  std::ranges::replace_if(plain, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return plain;
}

std::optional<size_t> find_key(std::string_view key) {
  const std::string plain = plain_key(key);
  const auto found = std::ranges::find(known_keys, std::string_view(plain), &KnownKey::name);
  if (found == known_keys.end()) return std::nullopt;
  return found - known_keys.begin();
}

std::string_view plain_role(std::string_view role) {
  const std::string plain = plain_key(role);
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, plain) != names.end();
  };
  if (among({"user", "human", "prompter"})) return "user";
  if (among({"assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai"})) return "assistant";
  if (among({"system", "developer"})) return "system";
  return "";
}

}  // namespace lullwork::formats
