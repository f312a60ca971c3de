// This page fills the window while the home is being opened, and explains a failure to open it.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class OpeningPage : public Page {
  Q_OBJECT

 public:
  explicit OpeningPage(VolunteerModel& model);

 private:
  void refresh() override;

  Label* title_ = Label::paragraph({}, Tone::normal, TextStyle::title);
  Notice* cause_ = new Notice("failure");
  QWidget* actions_ = nullptr;
};

}  // namespace lullwork
