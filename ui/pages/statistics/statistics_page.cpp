#include "ui/pages/statistics/statistics_page.h"

#include "ui/pages/statistics/day_chart.h"
#include "ui/pages/statistics/leaderboard_card.h"

namespace lullwork {

class MilestoneRow : public QWidget {
 public:
  explicit MilestoneRow(const QString& title) : bar_(make_bar("milestone", title)) {
    state_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    bar_->setFixedHeight(4);
    setLayout(stack({row({{new Label(title), 1}, state_}), bar_}, 4));
  }

  void show_milestone(const Milestone& milestone) {
    const QDate day = QDate::fromString(QString::fromStdString(milestone.day), Qt::ISODate);
    state_->set(day.isValid() ? QLocale().toString(day, StatisticsPage::tr("d MMM yyyy", "a date format"))
                              : StatisticsPage::tr("%1%").arg(static_cast<int>(milestone.progress * 100)));
    state_->set_tone(day.isValid() ? Tone::good : Tone::muted);
    set_progress(*bar_, milestone.progress);
  }

 private:
  Label* state_ = new Label({}, TextStyle::caption);
  QProgressBar* bar_;
};

StatisticsPage::StatisticsPage(VolunteerModel& model)
    : Page(model), chart_(new DayChart()), board_(new LeaderboardCard()) {
  // The items are in the order of DayChart::Measure.
  measure_->addItems({tr("Tokens"), tr("Units"), tr("Hours"), tr("kWh"), tr("Traffic, MB")});
  measure_->setMinimumWidth(150);
  no_chart_->setMinimumHeight(chart_->sizeHint().height());
  add({new Label(tr("Statistics"), TextStyle::title), problem_,
       new Card({new Columns(190, {tokens_, units_, time_, energy_, cost_, traffic_})}),
       new Card({row({{new Label(tr("The last 30 days"), TextStyle::heading), 1}, measure_}), chart_, no_chart_}),
       new Columns(340, {board_, new Card({new Label(tr("Milestones"), TextStyle::heading), milestones_.layout(),
                                           LayoutItem::spacer()})}),
       LayoutItem::spacer()});
  chart_->setFixedHeight(chart_->sizeHint().height());
  show_chart();
  connect(measure_, &QComboBox::currentIndexChanged, this, &StatisticsPage::show_chart);
  connect(board_, &LeaderboardCard::choice_changed, this, &StatisticsPage::refresh);
}

void StatisticsPage::refresh() {
  read_days();
  board_->show_view(view());
  if (sums_) show_totals(sums_->total);
}

void StatisticsPage::read_days() {
  if (reading_ || !model().running() || revision_ == view().history_revision) return;
  revision_ = view().history_revision;
  reading_ = true;
  const auto read = [](const History& history) {
    const std::vector<DayUsage> days = history.days();
    return Sums{days, total_of(days), milestones(days)};
  };
  const auto take = [this](const Sums& sums) {
    reading_ = false;
    sums_ = sums;
    problem_->set_message({}, Tone::bad);
    for (const Milestone& each : sums.milestones)
      milestones_.get_or_create(each.title, display_text(each.title)).show_milestone(each);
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
  // The number is rounded from a million on, so that the tile has space for the word.
  const QString tokens =
      total.tokens < 1'000'000 ? Wording::number(total.tokens) : Wording::rounded(static_cast<double>(total.tokens));
  tokens_->set(tr("%1 tokens").arg(tokens));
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

void StatisticsPage::show_chart() {
  if (sums_) chart_->show_days(sums_->days, static_cast<DayChart::Measure>(measure_->currentIndex()));
  chart_->setVisible(chart_->has_bars());
  no_chart_->setHidden(chart_->has_bars());
  no_chart_->set_message(sums_ ? tr("Nothing to show for these days") : tr("Loading…"));
}

}  // namespace lullwork
