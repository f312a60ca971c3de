#include "core/corpus/read_options.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/corpus/schemas/keys.h"
#include "core/corpus/text_encoding.h"

namespace lullwork {

void ReadOptions::add_field(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    fail<UsageError>("A field is given as KEY=NAME, such as prompt=english, and not as \"{}\".", printable(assignment));
  }
  Field field{formats::normalized_key(assignment.substr(0, equals)),
              formats::normalized_key(assignment.substr(equals + 1))};
  if (!formats::find_key(field.key)) {
    fail<UsageError>(
        "\"{}\" is not a part of a record. Before the =, write text, messages, prompt, completion, system, input, "
        "context, history, reasoning, label or weight, and after it the name in your files.",
        printable(field.key));
  }
  for (const Field& earlier : fields) {
    if (earlier.key == field.key) fail<UsageError>("The field \"{}\" is given twice.", field.key);
    if (earlier.name == field.name && !field.name.empty()) {
      fail<UsageError>("\"{}\" cannot be both the {} and the {}.", printable(field.name), earlier.key, field.key);
    }
  }
  fields.push_back(std::move(field));
}

void ReadOptions::set_encoding(std::string_view name) {
  encoding = trimmed(name);
  // The decoder's constructor throws if the encoding is unknown.
  const TextDecoder decoder(encoding);
}

std::string ReadOptions::cache_key() const {
  std::string text = encoding + (reads_preferences ? "\npreferences" : "");
  for (const Field& field : fields) text += formatted("\n{}={}", field.key, field.name);
  return text;
}

}  // namespace lullwork
