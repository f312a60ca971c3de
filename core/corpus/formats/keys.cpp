#include "core/corpus/formats/keys.h"

#include <algorithm>

#include "core/base/text/text.h"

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

std::optional<size_t> FieldNames::find(std::string_view name) const {
  if (const std::optional<size_t> own = find_own(name)) return own;
  const std::optional<size_t> known = find_key(name);
  const auto is_switched_off = [&](const ReadOptions::Field& field) {
    return known && field.name.empty() && field.key == known_keys[*known].name;
  };
  return std::ranges::any_of(fields_, is_switched_off) ? std::nullopt : known;
}

std::optional<size_t> FieldNames::find_own(std::string_view name) const {
  for (const ReadOptions::Field& field : fields_) {
    if (!field.name.empty() && field.name == plain_key(name)) return find_key(field.key);
  }
  return std::nullopt;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_train_split(std::string_view word) { return is_among(word, {"train", "training"}); }

bool is_test_split(std::string_view word) {
  return is_among(word, {"test", "testing", "eval", "evaluation", "validation", "valid", "val", "dev"});
}

std::string_view plain_role(std::string_view role) {
  const std::string plain = plain_key(role);
  if (is_among(plain, {"user", "human", "prompter"})) return "user";
  if (is_among(plain, {"assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai"})) return "assistant";
  if (is_among(plain, {"system", "developer"})) return "system";
  return "";
}

}  // namespace lullwork::formats
