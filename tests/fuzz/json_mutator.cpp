#include "tests/fuzz/json_mutator.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "tests/fuzz/target.h"

namespace lullwork::fuzz {
namespace {

constexpr auto edge_values = std::to_array<std::string_view>({"null",
                                                              "true",
                                                              "false",
                                                              "0",
                                                              "1",
                                                              "2",
                                                              "-1",
                                                              "255",
                                                              "256",
                                                              "65536",
                                                              "4194303",
                                                              "2147483648",
                                                              "4294967295",
                                                              "4294967296",
                                                              "9007199254740991",
                                                              "9223372036854775807",
                                                              "-9223372036854775808",
                                                              "18446744073709551615",
                                                              "0.5",
                                                              "-0.0",
                                                              "5e-324",
                                                              "1.7e308",
                                                              "[]",
                                                              "[[]]",
                                                              "{}",
                                                              R"("")",
                                                              R"("\u0000")",
                                                              R"("\u001b[2J")",
                                                              R"("\u202e")"});

Json::iterator any_child(Json& parent, Random& random) {
  return std::next(parent.begin(), static_cast<int64_t>(random.below(parent.size())));
}

bool has_children(const Json& json) { return json.is_structured() && !json.empty(); }

// Walks down from the top, so that a long list draws no more changes than a lone field.
Json& any_value(Json& root, Random& random) {
  Json* value = &root;
  while (has_children(*value) && random.below(6) != 0) value = &*any_child(*value, random);
  return *value;
}

void change_children(Json& parent, Random& random, const ChangeBytes& change_bytes) {
  const auto child = any_child(parent, random);
  // The value is copied because the child may be erased.
  const Json value = Json(*child);
  const std::string key = parent.is_object() ? child.key() : "";
  // The child is dropped, moved or copied.
  const uint64_t choice = random.below(3);
  if (choice < 2) parent.erase(child);
  if (choice == 0) return;
  if (parent.is_object()) {
    parent[change_bytes(key)] = value;
  } else {
    parent.push_back(value);
  }
}

void change(Json& root, Random& random, const ChangeBytes& change_bytes) {
  Json& value = any_value(root, random);
  const uint64_t choice = &value == &root ? 2 : random.below(5);
  if (choice == 1) {
    value = Json(any_value(root, random));
  } else if (choice > 1 && has_children(value)) {
    change_children(value, random, change_bytes);
  } else if (choice > 1 && value.is_string()) {
    value = change_bytes(value.get<std::string>());
  } else if (choice > 1 && value.is_boolean()) {
    value = !value.get<bool>();
  } else if (choice > 1 && value.is_number_unsigned()) {
    const auto number = value.get<uint64_t>();
    value =
        std::array{number + 1, number - 1, number * 2, number / 2, uint64_t{1} << random.below(42)}[random.below(5)];
  } else if (&value != &root) {
    value = Json::parse(edge_values[random.below(edge_values.size())]);
  }
}

// The name is changed everywhere, because one part of a document often refers to another by name.
std::string with_a_name_changed(std::string input, Json& root, Random& random, const ChangeBytes& change_bytes) {
  Json& value = any_value(root, random);
  std::string name = value.is_string() ? value.get<std::string>() : "";
  if (value.is_object() && !value.empty()) name = any_child(value, random).key();
  const std::string from = to_text(name);
  const std::string to = to_text(change_bytes(name));
  for (size_t i = input.find(from); i != std::string::npos; i = input.find(from, i + to.size())) {
    input.replace(i, from.size(), to);
  }
  return input;
}

}  // namespace

std::optional<std::string> with_changed_json(std::string_view input, Random& random, const ChangeBytes& change_bytes) {
  std::vector<std::string_view> objects;
  for (std::string_view rest = input; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    if (const size_t start = line.find("{\""); start != std::string_view::npos) objects.push_back(line.substr(start));
  }
  if (objects.empty()) return std::nullopt;
  const std::string_view text = objects[random.below(objects.size())];
  try {
    Json json = parse_json_object(text, "line");
    if (random.below(8) == 0) return with_a_name_changed(std::string(input), json, random, change_bytes);
    for (uint64_t left = 1 + random.below(2); left > 0; --left) change(json, random, change_bytes);
    return std::string(input).replace(text.data() - input.data(), text.size(), to_text(json));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lullwork::fuzz
