#include "ui/loss_plot.h"

#include <qwt_plot_canvas.h>
#include <qwt_plot_grid.h>
#include <qwt_text.h>

namespace lullwork {

LossPlot::LossPlot() {
  auto* const area = new QwtPlotCanvas();
  area->setFrameStyle(QFrame::NoFrame);
  setCanvas(area);
  setCanvasBackground(palette().base());
  setMinimumHeight(170);
  for (const auto& [axis, words] :
       {std::pair(QwtAxis::XBottom, tr("Round")), std::pair(QwtAxis::YLeft, tr("Held-out loss"))}) {
    QwtText title(words, QwtText::PlainText);
    title.setFont(font());
    setAxisTitle(axis, title);
    setAxisFont(axis, font());
    setAxisMaxMinor(axis, 0);
  }
  setAxisMaxMajor(QwtAxis::YLeft, 5);

  QColor faint = palette().text().color();
  faint.setAlpha(30);
  auto* const grid = new QwtPlotGrid();
  grid->enableX(false);
  grid->setPen(faint);
  grid->attach(this);
  curve_->setPen(palette().highlight().color(), 2);
  curve_->setRenderHint(QwtPlotItem::RenderAntialiased);
  curve_->attach(this);
}

void LossPlot::show_curve(const std::vector<LossPoint>& points, int64_t rounds) {
  QPolygonF samples;
  for (const LossPoint& point : points) samples << QPointF(static_cast<double>(point.round), point.loss);
  curve_->setSamples(samples);
  // Rounds are whole, so a short project must not get ticks between them.
  setAxisScale(QwtAxis::XBottom, 0, static_cast<double>(std::max<int64_t>(1, rounds)), rounds <= 10 ? 1 : 0);
  if (samples.empty()) {
    setAxisScale(QwtAxis::YLeft, 0, 6);
  } else {
    setAxisAutoScale(QwtAxis::YLeft);
  }
  replot();
}

}  // namespace lullwork
