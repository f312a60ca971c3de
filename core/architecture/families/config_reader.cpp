#include "core/architecture/families/config_reader.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {

int64_t ConfigReader::size_or(const char* key, int64_t fallback) const {
  return has_field(json_, key) ? integer_field(json_, key, 1) : fallback;
}

double ConfigReader::number_or(const char* key, double fallback) const {
  return has_field(json_, key) ? number_field(json_, key, 0, 1e12) : fallback;
}

bool ConfigReader::flag_or(const char* key, bool fallback) const { return flag_field(json_, key, fallback); }

std::string ConfigReader::text_or(const char* key, const std::string& fallback) const {
  return has_field(json_, key) ? printable(text_field(json_, key)) : fallback;
}

bool ConfigReader::is_filled(const char* key) const { return has_field(json_, key) && !json_.at(key).empty(); }

void ConfigReader::require_flag(const char* key, bool supported) const {
  if (flag_or(key, supported) != supported)
    fail("Its {} is {}, and Lullwork computes only {}.", key, !supported, supported);
}

void ConfigReader::require_activation(const char* key, const std::string& supported, std::string_view synonym) const {
  const std::string name = text_or(key, supported);
  if (name != supported && name != synonym)
    fail(R"(Its {} is "{}", and Lullwork computes only "{}".)", key, name, supported);
}

}  // namespace lullwork
