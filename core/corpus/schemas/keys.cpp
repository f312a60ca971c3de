#include "core/corpus/schemas/keys.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork::formats {

std::string normalized_key(std::string_view key) {
  // The last two bytes that are trimmed are those of a no-break space.
  std::string normalized = lower_case(trimmed(key, " \t\n\xC2\xA0"));
  std::ranges::replace_if(normalized, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return normalized;
}

std::optional<size_t> find_key(std::string_view key) {
  const std::string normalized = normalized_key(key);
  const auto found = std::ranges::find(known_keys, std::string_view(normalized), &KnownKey::name);
  if (found == known_keys.end()) return std::nullopt;
  return found - known_keys.begin();
}

std::optional<size_t> FieldNames::find(std::string_view name) const {
  if (const std::optional<size_t> custom = find_custom(name)) return custom;
  const std::optional<size_t> known = find_key(name);
  const auto is_switched_off = [&](const ReadOptions::Field& field) {
    return known && field.name.empty() && field.key == known_keys[*known].name;
  };
  return std::ranges::any_of(fields_, is_switched_off) ? std::nullopt : known;
}

std::optional<size_t> FieldNames::find_custom(std::string_view name) const {
  for (const ReadOptions::Field& field : fields_) {
    if (!field.name.empty() && field.name == normalized_key(name)) return find_key(field.key);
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

std::string_view canonical_role(std::string_view role) {
  const std::string normalized = normalized_key(role);
  if (is_among(normalized, {"user", "human", "prompter"})) return "user";
  if (is_among(normalized, {"assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai"})) return "assistant";
  if (is_among(normalized, {"system", "developer"})) return "system";
  return "";
}

}  // namespace lullwork::formats
