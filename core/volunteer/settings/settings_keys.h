// The name, limits and text form of each of a volunteer's settings.
#pragma once

#include <functional>

#include "core/base/json.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

struct SettingKey {
  std::string name;
  std::string help;
  std::function<Json(const Preferences&)> get;
  // Explains a value that is of the wrong kind or out of range.
  std::function<void(Preferences&, const Json&)> set;
};

// With a key for each device that `preferences` names.
std::vector<SettingKey> setting_keys(const Preferences& preferences);

// Letter case makes no difference, outside a device's UUID.
SettingKey find_setting_key(std::string_view name);

// From a value as it is typed on a command line. Anything wrong is a UsageError.
void set_from_text(Preferences& preferences, std::string_view name, const std::string& text, int64_t now);
// The other way.
std::string setting_as_text(const Json& value);

}  // namespace lullwork
