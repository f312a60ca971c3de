// An enum that is stored or sent as text has one table of names, from which printing, parsing and JSON all follow.
// Declare the table beside the enum, with the names in the order of the enumerators:
//
//   enum class Colour : uint8_t { red, green };
//   constexpr auto enum_names(Colour /*tag*/) { return std::array{"red", "green"}; }
#pragma once

#include <array>
#include <cstdint>
#include <format>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace lullwork {

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { enum_names(value); };

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return enum_names(value).at(static_cast<size_t>(value));
}

// Returns nothing if no enumerator has exactly this name.
template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  constexpr auto names = enum_names(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

// Reads a name to which a later Lullwork may have added values. Those become the enumerator `unknown`.
template <NamedEnum Enum>
Enum enum_or_unknown(std::string_view name) {
  return enum_named<Enum>(name).value_or(Enum::unknown);
}

}  // namespace lullwork

// Without this, the JSON library would silently write the enumerator's number.
template <lullwork::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  template <class AnyJson>
  static void to_json(AnyJson& json, Enum value) {
    json = lullwork::name_of(value);
  }
};

template <lullwork::NamedEnum Enum>
struct std::formatter<Enum> : std::formatter<std::string_view> {  // NOLINT(*-namespace-modification)
  template <class Context>
  auto format(Enum value, Context& context) const {
    return std::formatter<std::string_view>::format(lullwork::name_of(value), context);
  }
};
