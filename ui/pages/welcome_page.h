// The welcome page fills the first run. It explains Lullwork, lists the GPUs, and asks for a name and a first project.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class JoinCard;
class PracticeCard;

class WelcomePage : public Page {
  Q_OBJECT

 public:
  explicit WelcomePage(VolunteerModel& model);
  void open_invite(const QString& text) override;

 private:
  void refresh() override;
  void finish();
  QBoxLayout* app_switches();

  Label* found_ = named(Label::paragraph({}, Tone::normal, TextStyle::strong), "devices_found");
  Label* found_note_ = named(Label::paragraph({}, Tone::muted), "devices_note");
  QCheckBox* use_cpu_ = make_switch("welcome_use_cpu", tr("Use the CPU"));
  QLineEdit* name_ = make_field("welcome_name", tr("Your name"), tr("Anonymous"));
  Card* browse_card_ = nullptr;
  JoinCard* join_;
  PracticeCard* practice_;
};

}  // namespace lullwork
