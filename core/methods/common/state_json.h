// Stores a method's state as JSON. A struct lists its stored keys in a static function, so that renaming a member never
// changes the stored format:
//
//   static auto stored_keys() { return std::tuple(stored_as("round", &State::round), ...); }
//
// Only the source file that converts a state needs to include <nlohmann/json.hpp>.
#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "core/base/json.h"

namespace lullwork {

template <class Record, class Value>
struct StoredMember {
  const char* key;
  Value Record::* member;
  bool is_required;

  // The member keeps its default value if the stored state lacks the key, as one from an earlier version may.
  StoredMember or_default() const { return {key, member, false}; }
};

template <class Record, class Value>
StoredMember<Record, Value> stored_as(const char* key, Value Record::* member) {
  return {key, member, true};
}

template <class Record>
concept HasStoredKeys = requires { Record::stored_keys(); };

template <class AnyJson, class Record, class Value>
void read_stored_member(const AnyJson& json, const StoredMember<Record, Value>& stored, Record& record) {
  if (stored.is_required || json.contains(stored.key))
    record.*stored.member = json.at(stored.key).template get<Value>();
}

// An empty optional is stored as null, and may also be absent.
template <class AnyJson, class Record, class Value>
void read_stored_member(const AnyJson& json, const StoredMember<Record, std::optional<Value>>& stored, Record& record) {
  if (has_field(json, stored.key)) record.*stored.member = json.at(stored.key).template get<Value>();
}

// Returns the text of the state, with the version of its format added.
std::string encode_state(Json state, int version);
// Refuses a state whose format is newer than `version`. `what` names the state in errors.
Json parse_state(const std::string& text, std::string_view what, int version);

}  // namespace lullwork

template <lullwork::HasStoredKeys Record>
struct nlohmann::adl_serializer<Record> {
  template <class AnyJson>
  static void to_json(AnyJson& json, const Record& record) {
    std::apply([&](const auto&... stored) { ((json[stored.key] = record.*stored.member), ...); },
               Record::stored_keys());
  }

  template <class AnyJson>
  static void from_json(const AnyJson& json, Record& record) {
    std::apply([&](const auto&... stored) { (lullwork::read_stored_member(json, stored, record), ...); },
               Record::stored_keys());
  }
};
