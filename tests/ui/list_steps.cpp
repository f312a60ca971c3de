#include "tests/ui/list_steps.h"

#include "core/volunteer/discovery/list_editor.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"

namespace lullwork {

void give_list(const Path& home, StaticSite& site, const std::vector<const TestProject*>& projects) {
  const ScratchFolder keeper;
  ListEdits edits{.name = "Evening projects"};
  for (const TestProject* const project : projects) edits.added.push_back(project->invite().link());
  const ProjectList list = edit_project_list(keeper.path() / "list", keeper.path() / "key", edits, log_nowhere, {});
  const std::string address =
      site.put("/projects.json", {.body = read_file(keeper.path() / "list")}) + "#key=" + list.signer.hex();
  SettingsFile(Home(home).settings_file()).change([&](Preferences& preferences) {
    preferences.project_lists = {address};
  });
}

QString listing_of(const TestProject& project) {
  return "listing_" + QString::fromStdString(project.invite().project_key.hex());
}

}  // namespace lullwork
