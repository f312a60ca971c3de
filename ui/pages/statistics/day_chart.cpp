#include "ui/pages/statistics/day_chart.h"

#include <qwt_plot_histogram.h>
#include <qwt_scale_div.h>
#include <qwt_scale_engine.h>

#include <QLocale>

#include "ui/look/theme.h"

namespace lullwork {
namespace {

constexpr int days_shown = 30;

double value_of(const DayUsage& day, DayChart::Measure measure) {
  const std::array values = {static_cast<double>(day.tokens), static_cast<double>(day.units), day.seconds / 3600,
                             day.kwh.value_or(0), static_cast<double>(day.bytes_up + day.bytes_down) / 1e6};
  return values.at(static_cast<size_t>(measure));
}

}  // namespace

DayChart::DayChart() : histogram_(new QwtPlotHistogram()) {
  setObjectName("day_chart");
  setAccessibleName(tr("The last 30 days"));
  label_axis(QwtAxis::YLeft, [](double value) { return Wording::rounded(value); });
  setAxisScaleDiv(QwtAxis::XBottom, QwtScaleDiv(0.4 - days_shown, 0.6, {}, {}, {-28, -21, -14, -7, 0}));
  // A bar's height is misleading unless the axis starts at zero.
  axisScaleEngine(QwtAxis::YLeft)->setAttribute(QwtScaleEngine::IncludeReference);
  histogram_->attach(this);
  apply_colours();
}

void DayChart::apply_colours() {
  histogram_->setPen(colours().accent);
  histogram_->setBrush(colours().accent);
  Plot::apply_colours();
}

void DayChart::show_days(const std::vector<DayUsage>& days, Measure measure) {
  const QDate today = QDate::currentDate();
  std::map<int64_t, double> bars;
  for (const DayUsage& day : days) {
    const int64_t offset = today.daysTo(QDate::fromString(QString::fromStdString(day.day), Qt::ISODate));
    if (offset > -days_shown && offset <= 0 && value_of(day, measure) > 0) bars[offset] = value_of(day, measure);
  }
  if (today == today_ && bars == bars_) return;
  today_ = today;
  bars_ = bars;
  label_axis(QwtAxis::XBottom, [today](double offset) {
    return offset == 0 ? tr("Today") : QLocale().toString(today.addDays(qRound(offset)), tr("d MMM", "a date format"));
  });
  QList<QwtIntervalSample> samples;
  for (const auto& [offset, value] : bars)
    samples << QwtIntervalSample(value, static_cast<double>(offset) - 0.32, static_cast<double>(offset) + 0.32);
  histogram_->setSamples(samples);
  replot();
}

}  // namespace lullwork
