// The names that data sets give to their fields and roles.
#pragma once

#include <array>
#include <optional>

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

enum class Part : uint8_t { messages, system, history, question, input, context, answer, text, role };

struct KnownKey {
  std::string_view name;
  Part part;
};

// Of several names for one part, the first that holds anything is used.
constexpr std::array known_keys = std::to_array<KnownKey>({
    {"text", Part::text},
    {"content", Part::text},
    {"body", Part::text},
    {"document", Part::text},
    {"article", Part::text},
    {"messages", Part::messages},
    {"conversations", Part::messages},
    {"conversation", Part::messages},
    {"instruction", Part::question},
    {"prompt", Part::question},
    {"question", Part::question},
    {"query", Part::question},
    {"problem", Part::question},
    {"input", Part::input},
    {"context", Part::context},
    {"output", Part::answer},
    {"completion", Part::answer},
    {"response", Part::answer},
    {"solution", Part::answer},
    {"answer", Part::answer},
    {"system", Part::system},
    {"system_prompt", Part::system},
    {"history", Part::history},
    {"role", Part::role},
    {"from", Part::role},
});

// In lower case, without spaces around it, and with underscores between its words.
std::string plain_key(std::string_view key);

// Its place in known_keys.
std::optional<size_t> find_key(std::string_view key);

// "system", "user" or "assistant". Empty for any other role.
std::string_view plain_role(std::string_view role);

}  // namespace lullwork::formats
