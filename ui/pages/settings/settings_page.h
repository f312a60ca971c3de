// The Settings page has four sections, each of which is built when it is first opened.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class SettingsForm;
struct Caption;

class SettingsPage : public Page {
  Q_OBJECT

 public:
  explicit SettingsPage(VolunteerModel& model);

 private:
  void refresh() override;
  void show_section(int section);
  void fill_general(SettingsForm& form);
  void fill_work(SettingsForm& form);
  void fill_limits(SettingsForm& form);
  void fill_identity(SettingsForm& form);
  void add_update_check(SettingsForm& form);
  void add_program_list(SettingsForm& form, const Caption& caption, const QString& example,
                        std::vector<std::string> Preferences::* member);

  Notice* problem_ = new Notice("settings_file_problem");
  QBoxLayout* sections_ = stack({});
  std::map<int, SettingsForm*> forms_;
  TaskQueue probes_;
};

}  // namespace lullwork
