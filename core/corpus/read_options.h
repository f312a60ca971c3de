// What an owner says about the files where their content does not say enough: --field and --encoding.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

struct ReadOptions {
  struct Field {
    // A key that Lullwork knows, such as "prompt".
    std::string key;
    // What the files call it. If this is empty, the key is ignored.
    std::string name;
  };

  std::vector<Field> fields;
  // As ICU names it. If this is empty, each file's encoding is detected.
  std::string encoding;

  // Takes KEY=NAME. Both throw UsageError.
  void add_field(std::string_view assignment);
  void set_encoding(std::string_view name);

  // Differs whenever the options do.
  std::string fingerprint() const;
};

}  // namespace lullwork
