// Holds the chat templates that an owner can choose by name.
#pragma once

#include <string>
#include <vector>

namespace lullwork {

std::vector<std::string> chat_template_names();

struct BuiltInTemplate {
  std::string source;
  // The tokenizer must have these tokens.
  std::vector<std::string> turn_tokens;
};

// Takes one of those names, or the path of a file that holds a template. Throws a UsageError for anything else.
BuiltInTemplate chosen_chat_template(std::string_view name_or_file, bool has_end_token);

}  // namespace lullwork
