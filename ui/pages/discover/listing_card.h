// This card shows one project of a list: what it is, how far it has come, what it costs, and whether it fits this PC.
#pragma once

#include "core/volunteer/discovery/project_fit.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"
#include "ui/widgets/project_icon.h"

namespace lullwork {

class ListingCard : public Card {
  Q_OBJECT

 public:
  explicit ListingCard(VolunteerModel& model);
  void show_listing(const ListedProject& project);

 signals:
  void joined();

 private:
  void show_fit(const ListedProject& project);
  void join();

  VolunteerModel& model_;
  Invite invite_;
  std::string project_name_;
  bool needs_cpu_ = false;
  ProjectIcon* icon_ = new ProjectIcon(52);
  Label* name_ = named(new Label({}, TextStyle::heading), "listing_name");
  Label* owner_ = named(new Label({}, TextStyle::caption, Tone::muted), "listing_owner");
  Label* purpose_ = named(Label::paragraph(), "listing_purpose");
  QProgressBar* bar_ = make_bar("listing_bar", tr("The project's progress"));
  Label* progress_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "listing_progress");
  StatTile* memory_ = new StatTile("listing_memory", tr("GPU memory"), TextStyle::strong);
  StatTile* traffic_ = new StatTile("listing_traffic", tr("Traffic in all"), TextStyle::strong);
  StatTile* disk_ = new StatTile("listing_disk", tr("Disk space"), TextStyle::strong);
  Label* fit_ = named(Label::paragraph(), "listing_fit");
  QPushButton* join_ = make_button("join_listed", tr("Join"), Emphasis::primary);
};

}  // namespace lullwork
