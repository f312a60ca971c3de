// A Setting binds a key and a help sentence to one value that a user may change. A project's settings and a volunteer's
// are both lists of them, made with the functions in setting_kinds.h.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace lullwork {

// A Setting refers to its value, and so must not outlive the object that holds the value.
class Setting {
 public:
  // `set` checks its argument. If that is wrong, it throws an Error that names the key, and changes nothing.
  Setting(std::string key, std::string help, std::function<Json()> get, std::function<void(const Json&)> set);

  const std::string& key() const { return key_; }
  const std::string& help() const { return help_; }

  // A fixed setting is chosen once, when its project is made. The code that reads the settings must enforce that.
  Setting as_fixed() const;
  bool is_fixed() const { return is_fixed_; }

  Json json() const;
  // The JSON must have the setting's own type, so the string "5" is not a number.
  void set_from_json(const Json& value) const;

  // Returns true if the value is a string, which a settings file must put in quotes.
  bool is_text() const;
  // Prints the value without quotes, in a form that set_from_text() reads.
  std::string text() const;
  // Reads a value as people type it. A flag is true, on, yes, false, off or no. A number may be written as 2e6 or
  // 2_000_000, and a whole number also as 2M. A list has commas between its items.
  void set_from_text(std::string_view text) const;

 private:
  std::string key_;
  std::string help_;
  std::function<Json()> get_;
  std::function<void(const Json&)> set_;
  bool is_fixed_ = false;
};

// Ignores letter case and blanks around the key. The error for an unknown key suggests the nearest one.
Setting find_setting(const std::vector<Setting>& settings, std::string_view key);

}  // namespace lullwork
