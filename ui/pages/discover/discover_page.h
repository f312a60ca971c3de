// The Discover page shows the projects of the user's lists, each of which one click joins.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class ListingCard;
class ListsCard;

class DiscoverPage : public Page {
  Q_OBJECT

 public:
  explicit DiscoverPage(VolunteerModel& model);

 private:
  static constexpr size_t cards_at_once = 12;

  void refresh() override;
  void showEvent(QShowEvent* event) override;
  // Returns each project once. Those that this PC can help come first.
  std::vector<const ListedProject*> sorted_listings() const;
  void show_absence();

  size_t shown_count_ = cards_at_once;
  std::vector<ListingCard*> cards_;
  Columns* grid_ = new Columns(330);
  QPushButton* reload_ = make_button("reload_lists", tr("Refresh"), Emphasis::quiet);
  QPushButton* fetch_ = make_button("fetch_lists", tr("Show the projects"), Emphasis::primary);
  QPushButton* more_ = make_button("more_listings", tr("Show more projects"));
  EmptyState* absence_ = new EmptyState("no_listings", "discover");
  Card* absence_card_;
  QCheckBox* automatic_ = make_switch("help_whatever_fits", tr("Help whatever fits"));
  Card* automatic_card_;
  ListsCard* lists_;
};

}  // namespace lullwork
