#include "ui/pages/statistics/leaderboard_card.h"

#include "ui/pages/page.h"

namespace lullwork {

class PlaceRow : public QWidget {
 public:
  PlaceRow() {
    rank_->setFixedWidth(fontMetrics().horizontalAdvance("0000"));
    tokens_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    setLayout(row({rank_, {name_, 1}, tokens_}));
    layout()->setContentsMargins(0, 3, 0, 3);
  }

  void show_place(const Place& place, const QString& name, bool own) {
    rank_->set(Wording::number(place.rank));
    name_->set(name);
    tokens_->set(Wording::number(place.tokens));
    for (Label* const label : {name_, tokens_}) label->set_tone(own ? Tone::accent : Tone::normal);
  }

 private:
  Label* rank_ = new Label({}, Type::body, Tone::muted);
  Label* name_ = named(new Label(), "place_name");
  Label* tokens_ = new Label();
};

LeaderboardCard::LeaderboardCard() {
  set_choices(*kind_, {{"volunteers", tr("Volunteers")}, {"teams", tr("Teams")}});
  board_ = boxed(stack({row({{rank_, 1}, {team_, 1}}), places_.layout(), Part::room()}));
  add({new Label(tr("Leaderboard"), Type::heading), row({{project_, 3}, {kind_, 2}}), {board_, 1}, {empty_, 1}});
  for (const QComboBox* const box : {project_, kind_})
    connect(box, &QComboBox::activated, this, &LeaderboardCard::choice_changed);
}

void LeaderboardCard::show_view(const VolunteerView& view) {
  set_choices(*project_, project_choices(view));
  for (QComboBox* const box : {project_, kind_}) box->setHidden(view.projects.empty());
  bool any = false;
  if (view.projects.empty()) {
    empty_->say(tr("No project yet"), tr("Each project keeps a leaderboard of its own."));
  } else if (const ProjectView& project = view.projects.at(project_->currentIndex()); !project.leaderboard) {
    empty_->say(project.unreachable.empty() ? tr("Asking for news…") : tr("The project is out of reach"));
  } else {
    any = project.leaderboard->volunteers > 0;
    show_board(*project.leaderboard, view.preferences.profile);
    empty_->say(tr("Nobody has earned credit yet"), tr("Credit is the tokens of accepted units."));
  }
  board_->setVisible(any);
  empty_->setHidden(any);
}

void LeaderboardCard::show_board(const Leaderboard& board, const Profile& profile) {
  const auto rank = [](const std::optional<Place>& place, int64_t all) {
    return place ? tr("%1 of %2").arg(Wording::number(place->rank), Wording::number(all)) : QString();
  };
  rank_->set(rank(board.own, board.volunteers), shortened(shown(profile.name), 24));
  team_->set(rank(board.own_team, board.teams),
             profile.team.empty() ? tr("Name one in Settings.") : shortened(shown(profile.team), 24));

  const bool teams = chosen_key(*kind_) == "teams";
  const std::vector<Place>& top = teams ? board.top_teams : board.top_volunteers;
  const std::optional<Place>& own = teams ? board.own_team : board.own;
  constexpr size_t most_places = 10;
  for (size_t index = 0; index < std::min(top.size(), most_places); ++index) {
    const Place& place = top[index];
    QString name = place.name.empty() ? tr("Anonymous") : shown(place.name);
    if (!place.team.empty()) name += "  ·  " + shown(place.team);
    places_.keep(std::to_string(index))
        .show_place(place, name, own && own->rank == place.rank && own->name == place.name);
  }
  places_.drop_the_rest();
}

}  // namespace lullwork
