// These functions read untrusted JSON. They bound its depth, check each field, and name a field that is wrong. This
// header only declares Json. A source file that handles JSON values includes <nlohmann/json.hpp> too, which is slow to
// compile.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "core/base/hex_id.h"

namespace lullwork {

using Json = nlohmann::json;

// Larger integers do not survive every JSON library.
constexpr int64_t max_json_integer = (int64_t{1} << 53) - 1;

// `what` names the document in errors.
Json parse_json_object(std::string_view text, std::string_view what);

// Serialises the value. Malformed UTF-8 becomes U+FFFD instead of an error.
std::string to_text(const Json& json, int indent = -1);

// A field whose value is null counts as absent.
bool has_field(const Json& object, const char* key);
int64_t as_integer(const Json& value, std::string_view name, int64_t least, int64_t most);
double as_number(const Json& value, std::string_view name, double least, double most);
std::string as_text(const Json& value, std::string_view name, size_t max_bytes);

int64_t integer_field(const Json& object, const char* key, int64_t least = 0, int64_t most = max_json_integer);
double number_field(const Json& object, const char* key, double least, double most);
bool bool_field(const Json& object, const char* key);
// Reads an optional boolean, and returns `otherwise` if the field is absent.
bool flag_field(const Json& object, const char* key, bool otherwise = false);
std::string text_field(const Json& object, const char* key, size_t max_bytes = 256);
std::string hex_field(const Json& object, const char* key, size_t bytes = 32);
Hash hash_field(const Json& object, const char* key);
PublicKey key_field(const Json& object, const char* key);
const Json& array_field(const Json& object, const char* key, size_t max_items);
const Json& object_field(const Json& object, const char* key, size_t max_items = 256);

}  // namespace lullwork
