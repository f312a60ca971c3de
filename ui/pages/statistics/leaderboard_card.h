// This card shows a project's leaderboard, and the ranks of this volunteer and its team.
#pragma once

#include "ui/widgets/cards.h"

namespace lullwork {

class LeaderboardRow;

class LeaderboardCard : public Card {
  Q_OBJECT

 public:
  LeaderboardCard();
  void show_view(const VolunteerView& view);

 signals:
  void choice_changed();

 private:
  enum class Board : uint8_t { volunteers, teams };

  void show_board(const Leaderboard& board, const Profile& profile);

  QComboBox* project_ = make_choice("board_project", tr("Project"));
  QComboBox* kind_ = make_choice("board_kind", tr("Volunteers or teams"));
  StatTile* rank_ = new StatTile("own_rank", tr("Your rank"));
  StatTile* team_ = new StatTile("team_rank", tr("Your team"));
  QWidget* board_ = nullptr;
  KeyedWidgets<LeaderboardRow> rows_{stack({}, 2)};
  EmptyState* empty_ = new EmptyState("no_board", "statistics");
};

}  // namespace lullwork
