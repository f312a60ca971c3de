// These functions make a Setting for each kind of value, with its limits or its choices. All limits are inclusive.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/base/enum_names.h"
#include "core/base/settings/setting.h"

namespace lullwork {

Setting flag_setting(const std::string& key, bool& value, const std::string& help);
// This form is for a flag that is not a plain variable, such as an entry that a map may lack.
Setting flag_setting(const std::string& key, const std::function<bool()>& get, const std::function<void(bool)>& set,
                     const std::string& help);

Setting integer_setting(const std::string& key, int64_t& value, int64_t least, int64_t most, const std::string& help);
// Also accepts zero, which stands for a default.
Setting integer_or_zero_setting(const std::string& key, int64_t& value, int64_t least, int64_t most,
                                const std::string& help);
Setting number_setting(const std::string& key, double& value, double least, double most, const std::string& help);

// The value is one line of text, which is kept exactly as it was given. It may hold tabs.
Setting text_setting(const std::string& key, std::string& value, size_t least_bytes, size_t most_bytes,
                     const std::string& help);
// The value is one line of text without tabs, and the blanks around it are dropped. It may be empty.
Setting trimmed_text_setting(const std::string& key, std::string& value, size_t most_bytes, const std::string& help);
// The value has a text form of its own. `parse` gets one trimmed line, and stores the value or throws an Error.
Setting parsed_setting(const std::string& key, size_t most_bytes, const std::function<std::string()>& print,
                       const std::function<void(const std::string& line)>& parse, const std::string& help);
// The value is a list of trimmed lines. Empty items are dropped.
Setting list_setting(const std::string& key, std::vector<std::string>& value, size_t most_items, size_t most_item_bytes,
                     const std::string& help);

// The choices are in lower case, and may be typed in any case. `choose` gets the index of the chosen one.
Setting choice_setting(const std::string& key, const std::vector<std::string>& choices,
                       const std::function<std::string()>& print, const std::function<void(size_t index)>& choose,
                       const std::string& help);
Setting choice_setting(const std::string& key, std::string& value, const std::vector<std::string>& choices,
                       const std::string& help);

// The choices are the enum's names.
template <NamedEnum Enum>
Setting choice_setting(const std::string& key, Enum& value, const std::string& help) {
  const auto names = enum_names(value);
  return choice_setting(
      key, std::vector<std::string>(names.begin(), names.end()), [&value] { return name_of(value); },
      [&value](size_t index) { value = static_cast<Enum>(index); }, help);
}

}  // namespace lullwork
