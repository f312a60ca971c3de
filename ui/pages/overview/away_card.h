// This card tells the user what their PC did while they were away.
#pragma once

#include "ui/model/away_tracker.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class AwayCard : public Card {
  Q_OBJECT

 public:
  AwayCard(VolunteerModel& model, AwayTracker& away);
  void refresh();

 private:
  QString sentences_for(const AwayChange& change) const;

  VolunteerModel& model_;
  AwayTracker& away_;
  Label* text_ = named(Label::paragraph(), "away_text");
};

}  // namespace lullwork
