// Reads the fields of a Hugging Face config.json. A field that is absent or null takes the default that is given.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/json.h"

namespace lullwork {

class ConfigReader {
 public:
  // The JSON must outlive the reader.
  explicit ConfigReader(const Json& json) : json_(json) {}

  // A size is a whole number of at least 1.
  int64_t size_or(const char* key, int64_t fallback) const;
  double number_or(const char* key, double fallback) const;
  bool flag_or(const char* key, bool fallback) const;
  // The text is safe to show in a message.
  std::string text_or(const char* key, const std::string& fallback) const;
  // Returns true if the field is present, and is neither null nor an empty list or object.
  bool is_filled(const char* key) const;

  // These refuse a model that asks for anything but the default. `synonym` is another name for the same function.
  void require_flag(const char* key, bool supported) const;
  void require_activation(const char* key, const std::string& supported, std::string_view synonym) const;

 private:
  const Json& json_;
};

}  // namespace lullwork
