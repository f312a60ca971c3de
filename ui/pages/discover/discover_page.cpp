#include "ui/pages/discover/discover_page.h"

#include "ui/pages/discover/listing_card.h"
#include "ui/pages/discover/lists_card.h"

namespace lullwork {

DiscoverPage::DiscoverPage(VolunteerModel& model)
    : Page(model),
      absence_card_(new Card({absence_, row({fetch_})})),
      automatic_card_(new Card(
          {row({{heading(tr("Help whatever fits"),
                         tr("Whenever this PC has nothing to train, Lullwork joins the listed project that fits it "
                            "and has the fewest volunteers. It never goes back to one that you have left.")),
                 1},
                automatic_},
               20)})),
      lists_(new ListsCard(model)) {
  add({row({{new Label(tr("Discover"), TextStyle::title), 1}, reload_}), absence_card_, grid_, row({more_}),
       automatic_card_, lists_, LayoutItem::spacer()});
  for (const QPushButton* const button : {reload_, fetch_})
    connect(button, &QPushButton::clicked, this, [&model] { model.refresh_lists(ListRefresh::all); });
  connect(more_, &QPushButton::clicked, this, [this] {
    shown_count_ += cards_at_once;
    refresh();
  });
  connect(automatic_, &QCheckBox::clicked, this,
          [&model](bool on) { model.change([on](Preferences& preferences) { preferences.help_whatever_fits = on; }); });
}

void DiscoverPage::showEvent(QShowEvent* event) {
  model().refresh_lists(ListRefresh::known);
  Page::showEvent(event);
}

std::vector<const ListedProject*> DiscoverPage::sorted_listings() const {
  std::vector<const ListedProject*> listings;
  std::set<PublicKey> seen;
  for (const ListView& each : view().lists) {
    if (!each.list) continue;
    for (const ListedProject& project : each.list->projects) {
      if (seen.insert(project.invite.project_key).second) listings.push_back(&project);
    }
  }
  std::ranges::stable_partition(listings, [this](const ListedProject* project) {
    return project->online && fit_of(project->status, view()).kind != ProjectFit::Kind::unsuitable;
  });
  return listings;
}

void DiscoverPage::refresh() {
  const std::vector<const ListedProject*> listings = sorted_listings();
  const size_t shown = std::min(listings.size(), shown_count_);
  while (cards_.size() < shown) {
    grid_->addWidget(cards_.emplace_back(new ListingCard(model())));
    connect(cards_.back(), &ListingCard::joined, this, [this] { emit page_wanted(PageId::overview); });
  }
  for (size_t i = 0; i < cards_.size(); ++i) {
    if (i < shown) cards_[i]->show_listing(*listings[i]);
    cards_[i]->setVisible(i < shown);
  }
  more_->setVisible(shown < listings.size());
  absence_card_->setVisible(listings.empty());
  show_absence();
  automatic_->setChecked(view().preferences.help_whatever_fits);
  automatic_card_->setHidden(view().lists.empty());
  lists_->refresh();
}

void DiscoverPage::show_absence() {
  const auto any_list = [this](const auto& test) { return std::ranges::any_of(view().lists, test); };
  const bool is_loading = any_list(&ListView::is_loading);
  const bool has_list = any_list([](const ListView& list) { return list.list != nullptr; });
  const bool has_failed = any_list([](const ListView& list) { return !list.problem.empty(); });
  if (view().lists.empty()) {
    absence_->set_message(default_project_lists().empty() ? tr("This copy of Lullwork came without a project list")
                                                          : tr("You have no project list"),
                          tr("Add a community's list below, or paste an invite on the Projects page."));
  } else if (is_loading) {
    absence_->set_message(tr("Fetching the projects…"));
  } else if (has_list) {
    absence_->set_message(tr("Your lists have no projects at the moment"),
                          tr("Look again later, or start one on the Host page."));
  } else if (has_failed) {
    absence_->set_message(tr("The projects could not be fetched"), tr("The list below says why."));
  } else {
    absence_->set_message(
        tr("See which projects need your GPU"),
        tr("Lullwork fetches your lists when you ask for them. It contacts no project until you join it."));
  }
  fetch_->setVisible(!view().lists.empty() && !is_loading && !has_list);
  reload_->setVisible(has_list);
  reload_->setEnabled(!is_loading);
}

}  // namespace lullwork
