// This plot shows a project's held-out loss by round, and marks the rounds in which this volunteer took part.
#pragma once

#include "core/protocol/messages/project_messages.h"
#include "ui/widgets/plot.h"

class QwtPlotCurve;

namespace lullwork {

class LossPlot : public Plot {
  Q_OBJECT

 public:
  LossPlot();
  void show_curve(const std::vector<LossPoint>& curve, const std::vector<int64_t>& own_rounds);
  qsizetype point_count() const { return points_.size(); }
  qsizetype mark_count() const { return marks_.size(); }

 private:
  void apply_colours() final;

  QPolygonF points_;
  QPolygonF marks_;
  QwtPlotCurve* line_;
  QwtPlotCurve* dots_;
};

}  // namespace lullwork
