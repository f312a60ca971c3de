// The Statistics page shows what this PC has contributed and what that has cost, in total and by day.
#pragma once

#include "core/volunteer/history/statistics.h"
#include "ui/pages/page.h"

namespace lullwork {

class DayChart;
class LeaderboardCard;
class MilestoneRow;

class StatisticsPage : public Page {
  Q_OBJECT

 public:
  explicit StatisticsPage(VolunteerModel& model);

 private:
  struct Sums {
    std::vector<DayUsage> days;
    DayUsage total;
    std::vector<Milestone> milestones;
    Streaks streaks;
  };

  void refresh() override;
  void read_days();
  void show_totals(const DayUsage& total);
  void show_chart();
  void show_milestones(std::vector<Milestone> all);
  void share();

  std::optional<Sums> sums_;
  int64_t revision_ = -1;
  bool reading_ = false;
  Notice* problem_ = new Notice("statistics_problem");
  StatTile* tokens_ = new StatTile("total_tokens", tr("Text trained"), TextStyle::figure);
  StatTile* units_ = new StatTile("total_units", tr("Units accepted"), TextStyle::figure);
  StatTile* time_ = new StatTile("total_time", tr("Time trained"), TextStyle::figure);
  StatTile* streak_ = new StatTile("streak", tr("Days in a row"), TextStyle::figure);
  StatTile* energy_ = new StatTile("total_energy", tr("Energy"), TextStyle::figure);
  StatTile* cost_ = new StatTile("total_cost", tr("Electricity cost"), TextStyle::figure);
  StatTile* traffic_ = new StatTile("total_traffic", tr("Internet traffic"), TextStyle::figure);
  QComboBox* measure_ = make_choice("chart_measure", tr("What the chart shows"));
  DayChart* chart_;
  EmptyState* no_chart_ = new EmptyState("no_chart", "statistics");
  LeaderboardCard* board_;
  QPushButton* picture_ = make_button("share_picture", tr("Share a picture…"));
  KeyedWidgets<MilestoneRow> milestones_{stack({}, 12)};
};

}  // namespace lullwork
