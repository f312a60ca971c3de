// Lists the names that data sets give to their fields and roles.
#pragma once

#include <array>
#include <optional>

#include "core/corpus/formats/value.h"
#include "core/corpus/read_options.h"

namespace lullwork::formats {

enum class FieldKind : uint8_t {
  messages,
  system,
  history,
  question,
  input,
  context,
  answer,
  text,
  // A record needs none of the kinds from here on, but they change what is trained on.
  reasoning,
  label,
  weight,
  chosen,
  rejected,
  role,
  tools,
  template_variables,
  // Only multiple-choice questions use the last three.
  choices,
  stem,
  gold
};

struct KnownKey {
  std::string_view name;
  FieldKind kind;
};

// If a record has several keys of one kind, the first in this list that holds anything is used.
constexpr std::array known_keys = std::to_array<KnownKey>({
    {"text", FieldKind::text},
    {"content", FieldKind::text},
    {"body", FieldKind::text},
    {"document", FieldKind::text},
    {"article", FieldKind::text},
    {"messages", FieldKind::messages},
    {"conversations", FieldKind::messages},
    {"conversation", FieldKind::messages},
    {"instruction", FieldKind::question},
    {"prompt", FieldKind::question},
    {"question", FieldKind::question},
    {"query", FieldKind::question},
    {"problem", FieldKind::question},
    {"input", FieldKind::input},
    {"context", FieldKind::context},
    {"output", FieldKind::answer},
    {"completion", FieldKind::answer},
    {"response", FieldKind::answer},
    {"solution", FieldKind::answer},
    {"answer", FieldKind::answer},
    {"system", FieldKind::system},
    {"system_prompt", FieldKind::system},
    {"history", FieldKind::history},
    {"reasoning_content", FieldKind::reasoning},
    {"reasoning", FieldKind::reasoning},
    {"thinking", FieldKind::reasoning},
    {"kto_tag", FieldKind::label},
    {"label", FieldKind::label},
    {"weight", FieldKind::weight},
    {"chosen", FieldKind::chosen},
    {"chosen_response", FieldKind::chosen},
    {"rejected", FieldKind::rejected},
    {"rejected_response", FieldKind::rejected},
    {"rejected_messages", FieldKind::rejected},
    {"role", FieldKind::role},
    {"from", FieldKind::role},
    {"tools", FieldKind::tools},
    {"functions", FieldKind::tools},
    {"chat_template_kwargs", FieldKind::template_variables},
    {"choices", FieldKind::choices},
    {"endings", FieldKind::choices},
    {"options", FieldKind::choices},
    {"ctx", FieldKind::stem},
    {"gold", FieldKind::gold},
    {"answerkey", FieldKind::gold},
    {"answer_index", FieldKind::gold},
});

// Returns the key in lower case, without spaces around it, and with underscores between its words.
std::string normalized_key(std::string_view key);

// Returns the key's index in known_keys.
std::optional<size_t> find_key(std::string_view key);

// Maps field names to known keys, and honours the names that the owner gave with --field.
class FieldNames {
 public:
  FieldNames() = default;
  explicit FieldNames(const ReadOptions& options)
      : fields_(options.fields),
        reads_prompts_(options.reads_prompts),
        reads_preferences_(options.reads_preferences),
        reads_choices_(options.reads_choices) {}

  // Returns the index in known_keys of the key that a field stands for.
  std::optional<size_t> find(std::string_view name) const;
  // Works like find(), but only for the names that the owner gave.
  std::optional<size_t> find_custom(std::string_view name) const;
  // Returns true if a question makes a record by itself.
  bool reads_prompts() const { return reads_prompts_; }
  bool reads_preferences() const { return reads_preferences_; }
  bool reads_choices() const { return reads_choices_; }

 private:
  std::vector<ReadOptions::Field> fields_;
  bool reads_prompts_ = false;
  bool reads_preferences_ = false;
  bool reads_choices_ = false;
};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

// These two take a word in lower case. A validation split counts as a test split.
bool is_train_split(std::string_view word);
bool is_test_split(std::string_view word);

// Returns "system", "user" or "assistant", or an empty string for any other role.
std::string_view canonical_role(std::string_view role);

}  // namespace lullwork::formats
