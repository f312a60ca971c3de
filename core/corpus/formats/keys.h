// The names that data sets give to their fields and roles.
#pragma once

#include <array>
#include <optional>

#include "core/corpus/formats/value.h"
#include "core/corpus/read_options.h"

namespace lullwork::formats {

enum class Part : uint8_t {
  messages,
  system,
  history,
  question,
  input,
  context,
  answer,
  text,
  // A record needs none of the parts from here on, but they change what it teaches.
  reasoning,
  label,
  weight,
  chosen,
  rejected,
  role
};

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
    {"reasoning_content", Part::reasoning},
    {"reasoning", Part::reasoning},
    {"thinking", Part::reasoning},
    {"kto_tag", Part::label},
    {"label", Part::label},
    {"weight", Part::weight},
    {"chosen", Part::chosen},
    {"chosen_response", Part::chosen},
    {"rejected", Part::rejected},
    {"rejected_response", Part::rejected},
    {"rejected_messages", Part::rejected},
    {"role", Part::role},
    {"from", Part::role},
});

// In lower case, without spaces around it, and with underscores between its words.
std::string plain_key(std::string_view key);

// Its place in known_keys.
std::optional<size_t> find_key(std::string_view key);

// The known keys, with the owner's own names for them.
class FieldNames {
 public:
  FieldNames() = default;
  explicit FieldNames(const ReadOptions& options) : fields_(options.fields) {}

  // The place in known_keys of the key that a field stands for.
  std::optional<size_t> find(std::string_view name) const;
  // The same, but only if the owner has said so.
  std::optional<size_t> find_own(std::string_view name) const;

 private:
  std::vector<ReadOptions::Field> fields_;
};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

// These take a word in lower case. A validation split counts as a test split.
bool is_train_split(std::string_view word);
bool is_test_split(std::string_view word);

// "system", "user" or "assistant". Empty for any other role.
std::string_view plain_role(std::string_view role);

}  // namespace lullwork::formats
