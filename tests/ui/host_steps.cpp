#include "tests/ui/host_steps.h"

#include "core/owner/create/create_project.h"
#include "core/owner/demo/little_tales.h"

namespace lullwork {

Owner::Owner() { write_file(tales, little_tales(60'000, 1)); }

Path Owner::make_project() const {
  const Path folder = projects / "tales";
  create_project(draft_project({.folder = folder, .data = {tales}, .settings = {{"tokens", "20480"}}}));
  return folder;
}

QString as_qt(const Path& path) { return QString::fromStdString(path.string()); }

void add_data(Driver& user, const Path& file) {
  user.click("add_files");
  user.choose_file(file);
}

void fill_in(Driver& user, const Owner& owner, const Path& data) {
  user.click("nav_host");
  add_data(user, data);
  user.paste("new_name", "<b>Zoë's</b> tales");
  user.choose("suggestion", "Tiny: a new model that knows nothing");
  user.click("more_options");
  user.paste("tokens", "20480");
  user.paste("crowd", "1");
  user.paste("new_port", "0");
  user.paste("parent_folder", as_qt(owner.projects));
}

void open_project(Driver& user, const Path& folder) {
  user.click("nav_host");
  user.click("open_project");
  user.choose_file(folder);
}

QString shown_link(Driver& user, const QString& field) {
  if (!user.find<QPushButton>("show_" + field).isChecked()) user.click("show_" + field);
  return user.find<QLineEdit>(field).text();
}

std::string host_on_a_free_port(Driver& user, const Path& folder) {
  open_project(user, folder);
  user.paste("port", "0");
  user.click("serve");
  return shown_link(user).toStdString();
}

Running donate(const Owner& owner, const std::string& link) {
  return Running(Words{"donate", link, "--home", owner.scratch.path() / "volunteer", "--device", "cpu", "--threads",
                       "1", "--always"});
}

void export_to(Driver& user, const Path& target) {
  user.click("export_model");
  user.choose_file(target);
}

}  // namespace lullwork
