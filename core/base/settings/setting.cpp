#include "core/base/settings/setting.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/base/text/parsing.h"

namespace lullwork {
namespace {

constexpr size_t max_key_bytes = 80;

// Text that cannot be read as the type of `current` stays text, so that the setting refuses it in its own words.
Json parse_like(const Json& current, std::string_view text) {
  if (current.is_array()) return comma_separated(text);
  std::string word = lower_case(trimmed(text));
  if (current.is_boolean()) {
    if (word == "true" || word == "on" || word == "yes") return true;
    if (word == "false" || word == "off" || word == "no") return false;
  } else if (current.is_number()) {
    std::erase(word, '_');
    if (const std::optional<int64_t> integer = current.is_number_float() ? parse_integer(word) : parse_count(word))
      return *integer;
    if (const std::optional<double> number = parse_real(word)) return *number;
  }
  return std::string(text);
}

// Returns the Levenshtein distance, which counts the letters that are added, dropped or changed.
size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t changed = diagonal + (letter == other[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

// The right name in the wrong section counts as one mistake.
std::string suggestion(std::string_view typed, const std::vector<std::string>& keys) {
  const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  const auto distance = [&](std::string_view key) {
    return std::min(edit_distance(typed, key), 1 + edit_distance(last_part(typed), last_part(key)));
  };
  const auto nearest = std::ranges::min_element(keys, {}, distance);
  if (nearest != keys.end() && distance(*nearest) <= 2 + (last_part(typed).size() / 8))
    return formatted("Did you mean \"{}\"?", *nearest);
  return formatted("The settings are: {}.", joined(keys, ", "));
}

}  // namespace

Setting::Setting(std::string key, std::string help, std::function<Json()> get, std::function<void(const Json&)> set)
    : key_(std::move(key)), help_(std::move(help)), get_(std::move(get)), set_(std::move(set)) {}

Setting Setting::as_fixed() const {
  Setting copy = *this;
  copy.is_fixed_ = true;
  return copy;
}

Json Setting::json() const { return get_(); }

void Setting::set_from_json(const Json& value) const { set_(value); }

bool Setting::is_text() const { return get_().is_string(); }

std::string Setting::text() const {
  const Json value = get_();
  if (value.is_array()) return joined(value.get<std::vector<std::string>>(), ",");
  if (value.is_number_float()) return formatted("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

void Setting::set_from_text(std::string_view text) const { set_(parse_like(get_(), text)); }

Setting find_setting(const std::vector<Setting>& settings, std::string_view key) {
  const std::string typed = lower_case(trimmed(key).substr(0, max_key_bytes));
  std::vector<std::string> keys;
  for (const Setting& setting : settings) {
    if (lower_case(setting.key()) == typed) return setting;
    keys.push_back(setting.key());
  }
  fail("There is no setting \"{}\". {}", printable(key.substr(0, max_key_bytes)), suggestion(typed, keys));
}

}  // namespace lullwork
