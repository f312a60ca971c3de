#include "core/owner/admin/change_settings.h"

#include "core/base/files/durable_files.h"
#include "core/owner/project/live_method.h"
#include "core/owner/project/settings_file.h"
#include "core/protocol/icon.h"

namespace lullwork {

std::vector<ChangedSetting> change_settings(const Path& project, const Overrides& changes) {
  const ProjectFolder folder(project);
  ProjectSettings settings = folder.settings();
  std::vector<Setting> edited;
  std::vector<ChangedSetting> changed;
  try {
    for (const auto& [key, value] : changes) {
      const Setting& setting = edited.emplace_back(find_setting(settings, key));
      if (setting.key() == "tokens") fail("The tokens are changed with lullwork extend or lullwork finish.");
      if (setting.is_fixed())
        fail("{} has shaped the data or the rounds. To change it, make a new project.", setting.key());
      const std::string before = setting.text();
      setting.set_from_text(value);
      changed.push_back({setting.key(), before, setting.text(), is_live_setting(setting.key())});
    }
    if (settings.recipe.optimiser.table_rate > 0 && !folder.data().token_counts)
      fail("recipe.table_rate must stay 0, because the project was made without the token counts that it needs.");
    validate(settings);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  edit_settings(ProjectFolder::settings_in(project), edited, folder.settings());
  return changed;
}

void change_icon(const Path& project, const std::string& bytes) {
  const Path file = ProjectFolder::icon_in(ProjectFolder(project).path());
  if (bytes.empty()) {
    std::filesystem::remove(file);
    return;
  }
  require_icon(bytes);
  write_file_durably(file, bytes);
}

}  // namespace lullwork
