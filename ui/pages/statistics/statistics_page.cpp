#include "ui/pages/statistics/statistics_page.h"

#include "core/base/clock.h"
#include "ui/pages/statistics/day_chart.h"
#include "ui/pages/statistics/leaderboard_card.h"

namespace lullwork {

class MilestoneRow : public QWidget {
 public:
  MilestoneRow() {
    state_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    bar_->setFixedHeight(4);
    setLayout(stack({row({{title_, 1}, state_}), bar_}, 4));
  }

  void show_milestone(const Milestone& milestone) {
    const bool is_reached = !milestone.day.empty();
    title_->set(display_text(milestone.title));
    bar_->setAccessibleName(title_->text());
    bar_->setHidden(is_reached);
    state_->set(is_reached ? Wording::day(milestone.day)
                           : StatisticsPage::tr("%1%").arg(static_cast<int>(milestone.progress * 100)));
    state_->set_tone(is_reached ? Tone::good : Tone::muted);
    set_progress(*bar_, milestone.progress);
  }

 private:
  Label* state_ = new Label({}, TextStyle::caption);
  Label* title_ = named(new Label(), "milestone_title");
  QProgressBar* bar_ = make_bar("milestone", {});
};

StatisticsPage::StatisticsPage(VolunteerModel& model)
    : Page(model), chart_(new DayChart()), board_(new LeaderboardCard()) {
  // The items are in the order of DayChart::Measure.
  measure_->addItems({tr("Tokens"), tr("Units"), tr("Hours"), tr("kWh"), tr("Traffic, MB")});
  measure_->setMinimumWidth(150);
  no_chart_->setMinimumHeight(chart_->sizeHint().height());
  add({row({{new Label(tr("Statistics"), TextStyle::title), 1}, picture_}), problem_,
       new Card({new Columns(190, {tokens_, units_, time_, streak_, energy_, cost_, traffic_}),
                 Label::paragraph(
                     Wording::about_tokens() + ' ' + tr("A unit is one piece of work. Practice does not count here."),
                     Tone::muted, TextStyle::caption)}),
       new Card({row({{new Label(tr("The last 30 days"), TextStyle::heading), 1}, measure_}), chart_, no_chart_}),
       new Columns(340, {board_, new Card({new Label(tr("Milestones"), TextStyle::heading), milestones_.layout(),
                                           LayoutItem::spacer()})}),
       LayoutItem::spacer()});
  chart_->setFixedHeight(chart_->sizeHint().height());
  show_chart();
  connect(measure_, &QComboBox::currentIndexChanged, this, &StatisticsPage::show_chart);
  connect(picture_, &QPushButton::clicked, this, &StatisticsPage::share);
  connect(board_, &LeaderboardCard::choice_changed, this, &StatisticsPage::refresh);
}

void StatisticsPage::refresh() {
  read_days();
  board_->show_view(view());
  picture_->setVisible(sums_ && sums_->total.tokens > 0);
  if (sums_) show_totals(sums_->total);
}

void StatisticsPage::read_days() {
  if (reading_ || !model().running() || revision_ == view().history_revision) return;
  revision_ = view().history_revision;
  reading_ = true;
  const auto read = [](const History& history) {
    const std::vector<DayUsage> days = history.days();
    const std::string today = local_time(unix_time()).day;
    return Sums{days, total_of(days), milestones(days, today), streaks_of(days, today)};
  };
  const auto take = [this](const Sums& sums) {
    reading_ = false;
    sums_ = sums;
    problem_->set_message({}, Tone::bad);
    show_milestones(sums.milestones);
    streak_->set(
        Wording::number(sums.streaks.current),
        sums.streaks.longest > 1 ? tr("Your best is %1.").arg(Wording::number(sums.streaks.longest)) : QString());
    show_chart();
    refresh();
  };
  model().read_history(this, read, take, [this](const QString& cause) {
    reading_ = false;
    problem_->set_message(cause, Tone::bad);
  });
}

void StatisticsPage::show_totals(const DayUsage& total) {
  const Preferences& preferences = view().preferences;
  tokens_->set(Wording::tokens(total.tokens));
  units_->set(Wording::number(total.units));
  time_->set(Wording::duration(total.seconds));
  traffic_->set(Wording::size(total.bytes_up + total.bytes_down),
                tr("%1 up, %2 down").arg(Wording::size(total.bytes_up), Wording::size(total.bytes_down)));
  if (!total.kwh) {
    energy_->set({}, tr("No device has reported its power."));
    cost_->set({}, tr("The cost needs a power reading."));
    return;
  }
  const bool partial = total.metered_seconds < 0.99 * total.seconds;
  energy_->set(tr("%1 kWh").arg(Wording::decimal(*total.kwh, *total.kwh < 1 ? 3 : 1)),
               partial ? tr("Measured for %1 of the training time.").arg(Wording::duration(total.metered_seconds))
                       : tr("This is what the GPU reports."));
  if (const std::optional<double> cost = cost_of(total, preferences.price_per_kwh)) {
    cost_->set(
        tr("%1 %2", "an amount and its currency").arg(Wording::decimal(*cost, 2), display_text(preferences.currency)),
        tr("At %1 %2 a kWh.")
            .arg(QLocale().toString(preferences.price_per_kwh), display_text(preferences.currency))
            .simplified());
  } else {
    cost_->set({}, tr("Enter your electricity price in Settings."));
  }
}

// The nearest milestones come first, and then the few that were reached last.
void StatisticsPage::show_milestones(std::vector<Milestone> all) {
  constexpr size_t max_rows = 7;
  std::erase_if(all, [](const Milestone& each) { return !each.is_next && each.day.empty(); });
  std::ranges::reverse(all);
  std::ranges::stable_sort(all, std::greater(),
                           [](const Milestone& each) { return std::tie(each.is_next, each.progress, each.day); });
  for (size_t i = 0; i < std::min(all.size(), max_rows); ++i)
    milestones_.get_or_create(std::to_string(i)).show_milestone(all[i]);
  milestones_.remove_unused();
}

void StatisticsPage::share() {
  if (!sums_) return;
  const QString name = display_text(view().preferences.profile.name);
  share_picture(model(), this,
                {name.isEmpty() ? tr("My PC trains language models") : name,
                 tr("I lend my GPU while I am away."),
                 {{Wording::rounded(static_cast<double>(sums_->total.tokens)), tr("tokens of text")},
                  {Wording::duration(sums_->total.seconds), tr("of training")},
                  {Wording::number(sums_->streaks.longest),
                   sums_->streaks.longest == 1 ? tr("day so far") : tr("days in a row")}}});
}

void StatisticsPage::show_chart() {
  if (sums_) chart_->show_days(sums_->days, static_cast<DayChart::Measure>(measure_->currentIndex()));
  chart_->setVisible(chart_->has_bars());
  no_chart_->setHidden(chart_->has_bars());
  no_chart_->set_message(sums_ ? tr("Nothing to show for these days") : tr("Loading…"));
}

}  // namespace lullwork
