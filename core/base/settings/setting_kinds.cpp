#include "core/base/settings/setting_kinds.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr size_t max_choice_bytes = 64;

// Returns a refused number, or the text that was given in its place, for an error to quote.
std::string refused_value(const Json& given) {
  if (given.is_number_float()) return formatted("{}", given.get<double>());
  return printable(given.is_string() ? given.get<std::string>() : to_text(given));
}

bool is_number_within(const Json& given, double least, double most) {
  return given.is_number() && given.get<double>() >= least && given.get<double>() <= most;
}

// An integer is checked as a double, so that 2e6 is accepted. That is exact up to max_json_integer.
int64_t checked_integer(const std::string& key, const Json& given, int64_t least, int64_t most) {
  if (!is_number_within(given, static_cast<double>(least), static_cast<double>(most)) ||
      std::trunc(given.get<double>()) != given.get<double>()) {
    fail("{} must be a whole number from {} to {}, not \"{}\".", key, least, most, refused_value(given));
  }
  return given.get<int64_t>();
}

// The error never quotes the text, which may hold a password.
std::string checked_line(const std::string& key, const Json& given, size_t least_bytes, size_t most_bytes,
                         std::string_view forbidden) {
  std::string text = given.is_string() ? given.get<std::string>() : "";
  if (!given.is_string() || text.size() < least_bytes || text.size() > most_bytes || printable(text) != text ||
      text.find_first_of(forbidden) != std::string::npos) {
    fail("{} must be one line of text, of {} to {} bytes.", key, least_bytes, most_bytes);
  }
  return text;
}

std::string checked_trimmed_line(const std::string& key, const Json& given, size_t most_bytes) {
  return std::string(trimmed(checked_line(key, given, 0, most_bytes, "\n\t")));
}

template <class Value, class Check>
Setting variable_setting(const std::string& key, Value& value, const std::string& help, const Check& check) {
  return {key, help, [&value] { return Json(value); }, [&value, check](const Json& given) { value = check(given); }};
}

}  // namespace

Setting flag_setting(const std::string& key, bool& value, const std::string& help) {
  return flag_setting(key, [&value] { return value; }, [&value](bool given) { value = given; }, help);
}

Setting flag_setting(const std::string& key, const std::function<bool()>& get, const std::function<void(bool)>& set,
                     const std::string& help) {
  return {key, help, [get] { return Json(get()); },
          [key, set](const Json& given) {
            if (!given.is_boolean()) fail("{} must be true or false.", key);
            set(given.get<bool>());
          }};
}

Setting integer_setting(const std::string& key, int64_t& value, int64_t least, int64_t most, const std::string& help) {
  return variable_setting(key, value, help,
                          [=](const Json& given) { return checked_integer(key, given, least, most); });
}

Setting integer_or_zero_setting(const std::string& key, int64_t& value, int64_t least, int64_t most,
                                const std::string& help) {
  return variable_setting(key, value, help, [=](const Json& given) {
    return is_number_within(given, 0, 0) ? 0 : checked_integer(key, given, least, most);
  });
}

Setting number_setting(const std::string& key, double& value, double least, double most, const std::string& help) {
  return variable_setting(key, value, help, [=](const Json& given) {
    if (!is_number_within(given, least, most))
      fail("{} must be a number from {} to {}, not \"{}\".", key, least, most, refused_value(given));
    return given.get<double>();
  });
}

Setting text_setting(const std::string& key, std::string& value, size_t least_bytes, size_t most_bytes,
                     const std::string& help) {
  return variable_setting(key, value, help,
                          [=](const Json& given) { return checked_line(key, given, least_bytes, most_bytes, "\n"); });
}

Setting trimmed_text_setting(const std::string& key, std::string& value, size_t most_bytes, const std::string& help) {
  return variable_setting(key, value, help,
                          [=](const Json& given) { return checked_trimmed_line(key, given, most_bytes); });
}

Setting parsed_setting(const std::string& key, size_t most_bytes, const std::function<std::string()>& print,
                       const std::function<void(const std::string& line)>& parse, const std::string& help) {
  return {key, help, [print] { return Json(print()); },
          [=](const Json& given) { parse(checked_trimmed_line(key, given, most_bytes)); }};
}

Setting list_setting(const std::string& key, std::vector<std::string>& value, size_t most_items, size_t most_item_bytes,
                     const std::string& help) {
  return variable_setting(key, value, help, [=](const Json& given) {
    if (!given.is_array() || given.size() > most_items) fail("{} must be a list of at most {} items.", key, most_items);
    std::vector<std::string> items;
    for (const Json& item : given) items.push_back(checked_trimmed_line(key, item, most_item_bytes));
    std::erase(items, "");
    return items;
  });
}

Setting choice_setting(const std::string& key, const std::vector<std::string>& choices,
                       const std::function<std::string()>& print, const std::function<void(size_t index)>& choose,
                       const std::string& help) {
  const auto parse = [=](const std::string& line) {
    const auto found = std::ranges::find(choices, lower_case(line));
    if (found == choices.end()) fail("{} must be one of: {}.", key, joined(choices, ", "));
    choose(found - choices.begin());
  };
  return parsed_setting(key, max_choice_bytes, print, parse, help);
}

Setting choice_setting(const std::string& key, std::string& value, const std::vector<std::string>& choices,
                       const std::string& help) {
  return choice_setting(
      key, choices, [&value] { return value; }, [&value, choices](size_t index) { value = choices[index]; }, help);
}

}  // namespace lullwork
