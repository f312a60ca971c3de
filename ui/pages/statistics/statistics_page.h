// What this PC has given and what that has cost, in all and by day.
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
  };

  void refresh() override;
  void read_days();
  void show_totals(const DayUsage& total);
  void show_chart();

  std::optional<Sums> sums_;
  int64_t revision_ = -1;
  bool reading_ = false;
  Notice* problem_ = new Notice("statistics_problem");
  Figure* tokens_ = new Figure("total_tokens", tr("Tokens earned"), Type::figure);
  Figure* units_ = new Figure("total_units", tr("Units accepted"), Type::figure);
  Figure* time_ = new Figure("total_time", tr("Time trained"), Type::figure);
  Figure* energy_ = new Figure("total_energy", tr("Energy"), Type::figure);
  Figure* cost_ = new Figure("total_cost", tr("Cost"), Type::figure);
  Figure* traffic_ = new Figure("total_traffic", tr("Traffic"), Type::figure);
  QComboBox* measure_ = make_choice("chart_measure", tr("What the chart shows"));
  DayChart* chart_;
  EmptyState* no_chart_ = new EmptyState("no_chart", "statistics");
  LeaderboardCard* board_;
  KeyedWidgets<MilestoneRow> milestones_{stack({}, 12)};
};

}  // namespace lullwork
