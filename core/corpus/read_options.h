// Holds what an owner says about the files when their content is not enough: the flags --field and --encoding.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

struct ReadOptions {
  struct Field {
    // This is a key that Lullwork knows, such as "prompt".
    std::string key;
    // This is the field's name in the owner's files. If it is empty, the key is ignored.
    std::string name;
  };

  std::vector<Field> fields;
  // This is ICU's name for the encoding. If it is empty, each file's encoding is detected.
  std::string encoding;
  // If true, every record is a conversation, which need not have an answer. A text becomes a user's message, and so
  // does each line of a plain text file.
  bool reads_prompts = false;
  // If true, only pairs of a chosen and a rejected answer are kept.
  bool reads_preferences = false;
  // If true, only multiple-choice questions are kept.
  bool reads_choices = false;

  // add_field() takes KEY=NAME. Both functions throw UsageError for a bad argument.
  void add_field(std::string_view assignment);
  void set_encoding(std::string_view name);

  // Returns a text that differs whenever the options do.
  std::string cache_key() const;
};

}  // namespace lullwork
