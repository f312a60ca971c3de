#include "core/base/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int max_depth = 32;

// The key may come from untrusted JSON, so every error passes it through printable().
const Json& field(const Json& object, const char* key) {
  if (!has_field(object, key)) fail("The field \"{}\" is missing.", printable(key));
  return object.at(key);
}

// Copying or printing a value recurses, so depth is bounded before one is built.
bool nested_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
    const char letter = text[i];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += letter == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return depth > max_depth;
}

}  // namespace

Json parse_json_object(std::string_view text, std::string_view what) {
  if (nested_too_deeply(text)) fail("The {} is nested more than {} levels deep.", what, max_depth);
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::parse_error& error) {
    fail("The {} is not valid JSON: see byte {}.", what, error.byte);
  } catch (const Json::out_of_range&) {
    fail("The {} holds a number that is not finite.", what);
  }
  if (!json.is_object()) fail("The {} must be a JSON object.", what);
  return json;
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

bool has_field(const Json& object, const char* key) { return object.contains(key) && !object.at(key).is_null(); }

int64_t as_integer(const Json& value, std::string_view name, int64_t least, int64_t most) {
  const bool fits = value.is_number_integer() && (!value.is_number_unsigned() || value.get<int64_t>() >= 0);
  if (!fits || value.get<int64_t>() < least || value.get<int64_t>() > most) {
    fail("The field \"{}\" must be a whole number from {} to {}.", printable(name), least, most);
  }
  return value.get<int64_t>();
}

double as_number(const Json& value, std::string_view name, double least, double most) {
  if (!value.is_number() || std::isnan(value.get<double>()) || value.get<double>() < least ||
      value.get<double>() > most) {
    fail("The field \"{}\" must be a finite number from {} to {}.", printable(name), least, most);
  }
  return value.get<double>();
}

std::string as_text(const Json& value, std::string_view name, size_t max_bytes) {
  if (!value.is_string() || value.get_ref<const std::string&>().size() > max_bytes) {
    fail("The field \"{}\" must be text of at most {} bytes.", printable(name), max_bytes);
  }
  return value.get<std::string>();
}

int64_t integer_field(const Json& object, const char* key, int64_t least, int64_t most) {
  return as_integer(field(object, key), key, least, most);
}

double number_field(const Json& object, const char* key, double least, double most) {
  return as_number(field(object, key), key, least, most);
}

bool bool_field(const Json& object, const char* key) {
  const Json& value = field(object, key);
  if (!value.is_boolean()) fail("The field \"{}\" must be true or false.", printable(key));
  return value.get<bool>();
}

bool flag_field(const Json& object, const char* key, bool otherwise) {
  return has_field(object, key) ? bool_field(object, key) : otherwise;
}

std::string text_field(const Json& object, const char* key, size_t max_bytes) {
  return as_text(field(object, key), key, max_bytes);
}

std::string hex_field(const Json& object, const char* key, size_t bytes) {
  const Json& value = field(object, key);
  if (!value.is_string() || !is_hex(value.get_ref<const std::string&>(), bytes)) {
    fail("The field \"{}\" must be {} lower-case hexadecimal digits.", printable(key), 2 * bytes);
  }
  return value.get<std::string>();
}

Hash hash_field(const Json& object, const char* key) { return Hash(hex_field(object, key)); }

PublicKey key_field(const Json& object, const char* key) { return PublicKey(hex_field(object, key)); }

const Json& array_field(const Json& object, const char* key, size_t max_items) {
  const Json& value = field(object, key);
  if (!value.is_array() || value.size() > max_items) {
    fail("The field \"{}\" must be an array of at most {} items.", printable(key), max_items);
  }
  return value;
}

const Json& object_field(const Json& object, const char* key, size_t max_items) {
  const Json& value = field(object, key);
  if (!value.is_object() || value.size() > max_items) {
    fail("The field \"{}\" must be an object of at most {} entries.", printable(key), max_items);
  }
  return value;
}

}  // namespace lullwork
