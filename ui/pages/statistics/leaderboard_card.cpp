#include "ui/pages/statistics/leaderboard_card.h"

#include "ui/pages/page.h"

namespace lullwork {

class LeaderboardRow : public QWidget {
 public:
  LeaderboardRow() {
    rank_->setFixedWidth(fontMetrics().horizontalAdvance("0000"));
    tokens_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    setLayout(row({rank_, {name_, 1}, tokens_}));
    layout()->setContentsMargins(0, 3, 0, 3);
  }

  void show_entry(const LeaderboardEntry& entry, const QString& name, bool own) {
    rank_->set(Wording::number(entry.rank));
    name_->set(name);
    tokens_->set(Wording::number(entry.tokens));
    for (Label* const label : {name_, tokens_}) label->set_tone(own ? Tone::accent : Tone::normal);
  }

 private:
  Label* rank_ = new Label({}, TextStyle::body, Tone::muted);
  Label* name_ = named(new Label(), "place_name");
  Label* tokens_ = new Label();
};

LeaderboardCard::LeaderboardCard() {
  // The items are in the order of Board.
  kind_->addItems({tr("Volunteers"), tr("Teams")});
  board_ = as_widget(stack({row({{rank_, 1}, {team_, 1}}), rows_.layout(), LayoutItem::spacer()}));
  add({new Label(tr("Leaderboard"), TextStyle::heading), row({{project_, 3}, {kind_, 2}}), {board_, 1}, {empty_, 1}});
  for (const QComboBox* const box : {project_, kind_})
    connect(box, &QComboBox::activated, this, &LeaderboardCard::choice_changed);
}

void LeaderboardCard::show_view(const VolunteerView& view) {
  set_choices(*project_, project_choices(view));
  for (QComboBox* const box : {project_, kind_}) box->setHidden(view.projects.empty());
  bool any = false;
  if (view.projects.empty()) {
    empty_->set_message(tr("No project yet"), tr("Each project keeps a leaderboard of its own."));
  } else if (const ProjectView& project = view.projects.at(project_->currentIndex()); !project.leaderboard) {
    empty_->set_message(project.unreachable.empty() ? tr("Contacting the project…") : tr("The project is offline"));
  } else {
    any = project.leaderboard->volunteers > 0;
    show_board(*project.leaderboard, view.preferences.profile);
    empty_->set_message(tr("Nobody has trained yet"),
                        tr("Volunteers are ranked by the amount of text that they have trained."));
  }
  board_->setVisible(any);
  empty_->setHidden(any);
}

void LeaderboardCard::show_board(const Leaderboard& board, const Profile& profile) {
  const auto rank = [](const std::optional<LeaderboardEntry>& entry, int64_t all) {
    return entry ? tr("%1 of %2").arg(Wording::number(entry->rank), Wording::number(all)) : QString();
  };
  rank_->set(rank(board.own, board.volunteers), elided(display_text(profile.name), 24));
  team_->set(rank(board.own_team, board.teams),
             profile.team.empty() ? tr("Enter a team in Settings.") : elided(display_text(profile.team), 24));

  const bool teams = static_cast<Board>(kind_->currentIndex()) == Board::teams;
  const std::vector<LeaderboardEntry>& top = teams ? board.top_teams : board.top_volunteers;
  const std::optional<LeaderboardEntry>& own = teams ? board.own_team : board.own;
  constexpr size_t max_rows = 10;
  for (size_t index = 0; index < std::min(top.size(), max_rows); ++index) {
    const LeaderboardEntry& entry = top[index];
    QString name = entry.name.empty() ? tr("Anonymous") : display_text(entry.name);
    if (!entry.team.empty()) name = Wording::fact_line({name, display_text(entry.team)});
    rows_.get_or_create(std::to_string(index))
        .show_entry(entry, name, own && own->rank == entry.rank && own->name == entry.name);
  }
  rows_.remove_unused();
}

}  // namespace lullwork
