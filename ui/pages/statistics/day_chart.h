// This chart has one bar for each of the last thirty days.
#pragma once

#include <QDate>

#include "core/volunteer/history/history.h"
#include "ui/widgets/plot.h"

class QwtPlotHistogram;

namespace lullwork {

class DayChart : public Plot {
  Q_OBJECT

 public:
  enum class Measure : uint8_t { tokens, units, hours, kwh, megabytes };

  DayChart();
  void show_days(const std::vector<DayUsage>& days, Measure measure);
  bool has_bars() const { return !bars_.empty(); }

 private:
  void apply_colours() final;

  QwtPlotHistogram* histogram_;
  QDate today_;
  // The key is the day's offset from today, which is zero or negative.
  std::map<int64_t, double> bars_;
};

}  // namespace lullwork
