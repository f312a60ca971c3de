// Changes settings in a project's project.toml, as `lullwork set` does.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/create/sized_settings.h"

namespace lullwork {

struct ChangedSetting {
  std::string key;
  std::string before;
  std::string after;
  // True if a running server follows the change. Any other change waits for the server's next start.
  bool is_live = false;
};

// Makes all of the changes, or none. It refuses a fixed setting.
std::vector<ChangedSetting> change_settings(const Path& project, const Overrides& changes);

// The bytes are a PNG file, and none remove the icon. A running server follows at once.
void change_icon(const Path& project, const std::string& bytes);

}  // namespace lullwork
