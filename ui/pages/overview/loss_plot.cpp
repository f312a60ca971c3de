#include "ui/pages/overview/loss_plot.h"

#include <qwt_plot_curve.h>
#include <qwt_symbol.h>

#include <QLocale>
#include <cmath>

#include "ui/look/theme.h"

namespace lullwork {
namespace {

// A long project's curve skips rounds, so a mark may fall between two points.
QPolygonF marks_on(const QPolygonF& points, const std::vector<int64_t>& rounds) {
  QPolygonF marks;
  for (const int64_t round : rounds) {
    const auto x = static_cast<double>(round);
    const auto after = std::ranges::lower_bound(points, x, {}, &QPointF::x);
    if (after == points.end() || (after == points.begin() && after->x() != x)) continue;
    const QPointF before = after == points.begin() ? *after : *(after - 1);
    const double share = after->x() == before.x() ? 1 : (x - before.x()) / (after->x() - before.x());
    marks << QPointF(x, std::lerp(before.y(), after->y(), share));
  }
  return marks;
}

}  // namespace

LossPlot::LossPlot() : line_(new QwtPlotCurve()), dots_(new QwtPlotCurve()) {
  setObjectName("loss_plot");
  setAccessibleName(tr("Loss by round"));
  label_axis(QwtAxis::XBottom, [](double round) { return Wording::rounded(round); });
  label_axis(QwtAxis::YLeft,
             [](double loss) { return loss >= 10'000 ? Wording::rounded(loss) : QLocale().toString(loss, 'g', 4); });
  dots_->setStyle(QwtPlotCurve::NoCurve);
  for (QwtPlotCurve* const curve : {line_, dots_}) {
    curve->setRenderHint(QwtPlotItem::RenderAntialiased);
    curve->attach(this);
  }
  apply_colours();
}

void LossPlot::apply_colours() {
  QColor fill = colours().accent;
  fill.setAlphaF(0.1F);
  line_->setPen(colours().accent, 2);
  line_->setBrush(fill);
  auto* const dot = new QwtSymbol(QwtSymbol::Ellipse, colours().moon, Qt::NoPen, {6, 6});
  // A cached dot would be blurred on a display that is scaled to 200%.
  dot->setCachePolicy(QwtSymbol::NoCache);
  dots_->setSymbol(dot);
  Plot::apply_colours();
}

void LossPlot::show_curve(const std::vector<LossPoint>& curve, const std::vector<int64_t>& own_rounds) {
  QPolygonF points;
  for (const LossPoint& point : curve) {
    if (std::isfinite(point.loss)) points << QPointF(static_cast<double>(point.round), point.loss);
  }
  const QPolygonF marks = marks_on(points, own_rounds);
  if (points == points_ && marks == marks_) return;
  points_ = points;
  marks_ = marks;
  line_->setSamples(points);
  dots_->setSamples(marks);
  // The axis is at least five rounds wide, so that no tick falls between two rounds.
  setAxisScale(QwtAxis::XBottom, 0, std::max(5.0, points.boundingRect().right()));
  replot();
}

}  // namespace lullwork
