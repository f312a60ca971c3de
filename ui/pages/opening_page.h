// Fills the window while the home is being opened, and says why if it cannot be.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class OpeningPage : public Page {
  Q_OBJECT

 public:
  explicit OpeningPage(VolunteerModel& model);

 private:
  void refresh() override;

  Label* title_ = Label::paragraph({}, Tone::normal, Type::title);
  Notice* cause_ = new Notice("failure");
  QWidget* remedies_ = nullptr;
};

}  // namespace lullwork
