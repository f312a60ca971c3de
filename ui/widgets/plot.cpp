#include "ui/widgets/plot.h"

#include <qwt_plot_canvas.h>
#include <qwt_plot_grid.h>
#include <qwt_scale_draw.h>
#include <qwt_scale_widget.h>
#include <qwt_text.h>

#include <QEvent>

#include "ui/look/theme.h"

namespace lullwork {
namespace {

class LabelledScale : public QwtScaleDraw {
 public:
  explicit LabelledScale(std::function<QString(double)> format_label) : format_label_(std::move(format_label)) {
    enableComponent(Backbone, false);
    enableComponent(Ticks, false);
    setSpacing(6);
  }

  QwtText label(double value) const override { return {format_label_(value), QwtText::PlainText}; }

 private:
  std::function<QString(double)> format_label_;
};

}  // namespace

Plot::Plot() : grid_(new QwtPlotGrid()) {
  auto* const area = new QwtPlotCanvas();
  area->setFrameStyle(QFrame::NoFrame);
  area->setPaintAttribute(QwtPlotCanvas::BackingStore, false);
  area->unsetCursor();
  setCanvas(area);
  for (const int axis : {QwtAxis::XBottom, QwtAxis::YLeft}) {
    setAxisFont(axis, font_of(TextStyle::caption));
    setAxisMaxMinor(axis, 0);
    setAxisMaxMajor(axis, 5);
  }
  // Qwt leaves no space for a descender, such as the tail of a "y".
  axisWidget(QwtAxis::XBottom)->setContentsMargins(0, 0, 0, 3);
  grid_->enableX(false);
  grid_->attach(this);
}

void Plot::label_axis(QwtAxisId axis, const std::function<QString(double)>& format_label) {
  setAxisScaleDraw(axis, new LabelledScale(format_label));
}

void Plot::apply_colours() {
  setCanvasBackground(colours().card);
  grid_->setPen(colours().border);
  QPalette muted;
  muted.setColor(QPalette::Text, colours().muted);
  for (const int axis : {QwtAxis::XBottom, QwtAxis::YLeft}) axisWidget(axis)->setPalette(muted);
  replot();
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) apply_colours();
  QwtPlot::changeEvent(event);
}

}  // namespace lullwork
