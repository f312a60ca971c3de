// This mutator changes the JSON within an input and keeps it well-formed, which mutating bytes seldom does.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/random.h"

namespace lullwork::fuzz {

using ChangeBytes = std::function<std::string(std::string bytes)>;

// Changes values or names in an object that ends one of the input's lines. Returns nothing if the chosen object is
// malformed.
std::optional<std::string> with_changed_json(std::string_view input, Random& random, const ChangeBytes& change_bytes);

}  // namespace lullwork::fuzz
