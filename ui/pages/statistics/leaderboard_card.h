// Where this volunteer and its team stand in a project.
#pragma once

#include "ui/widgets/cards.h"

namespace lullwork {

class PlaceRow;

class LeaderboardCard : public Card {
  Q_OBJECT

 public:
  LeaderboardCard();
  void show_view(const VolunteerView& view);

 signals:
  void choice_changed();

 private:
  void show_board(const Leaderboard& board, const Profile& profile);

  QComboBox* project_ = make_choice("board_project", tr("Project"));
  QComboBox* kind_ = make_choice("board_kind", tr("Volunteers or teams"));
  Figure* rank_ = new Figure("own_rank", tr("Your rank"));
  Figure* team_ = new Figure("team_rank", tr("Your team"));
  QWidget* board_ = nullptr;
  KeyedWidgets<PlaceRow> places_{stack({}, 2)};
  EmptyState* empty_ = new EmptyState("no_board", "statistics");
};

}  // namespace lullwork
