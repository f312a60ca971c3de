// What the methods share in storing their states as JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {

template <class Value>
std::optional<Value> optional_at(const Json& json, const char* key) {
  return has_field(json, key) ? std::optional(json.at(key).get<Value>()) : std::nullopt;
}

// For a state whose members all convert by themselves.
template <class State>
std::string encode_versioned(const State& state, int version) {
  Json json = state;
  json["version"] = version;
  return to_text(json);
}

template <class State>
State decode_versioned(const std::string& text, std::string_view method, int version) {
  const std::string what = formatted("state of the method \"{}\"", method);
  const Json json = parse_json_object(text, what);
  require_version(what, integer_field(json, "version"), version);
  return json.get<State>();
}

}  // namespace lullwork
