// This card offers the practice project until the user has joined it.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class PracticeCard : public Card {
  Q_OBJECT

 public:
  explicit PracticeCard(VolunteerModel& model);
  void refresh(bool offered = true);

 signals:
  void started();

 private:
  VolunteerModel& model_;
  Label* title_ = new Label({}, TextStyle::heading);
  Label* text_ = named(Label::paragraph({}, Tone::muted), "practice_text");
  QPushButton* start_ = make_button("practice", {});
};

}  // namespace lullwork
