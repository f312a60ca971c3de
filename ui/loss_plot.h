// A project's held-out loss, round by round.
#pragma once

#include <qwt_plot.h>
#include <qwt_plot_curve.h>

#include "core/protocol/project_messages.h"

namespace lullwork {

class LossPlot : public QwtPlot {
  Q_OBJECT

 public:
  LossPlot();

  void show_curve(const std::vector<LossPoint>& points, int64_t rounds);
  size_t point_count() const { return curve_->dataSize(); }

 private:
  // The plot owns its items.
  QwtPlotCurve* curve_ = new QwtPlotCurve();
};

}  // namespace lullwork
