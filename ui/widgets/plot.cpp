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

class WordedScale : public QwtScaleDraw {
 public:
  explicit WordedScale(std::function<QString(double)> words) : words_(std::move(words)) {
    enableComponent(Backbone, false);
    enableComponent(Ticks, false);
    setSpacing(6);
  }

  QwtText label(double value) const override { return {words_(value), QwtText::PlainText}; }

 private:
  std::function<QString(double)> words_;
};

}  // namespace

Plot::Plot() : grid_(new QwtPlotGrid()) {
  auto* const area = new QwtPlotCanvas();
  area->setFrameStyle(QFrame::NoFrame);
  area->setPaintAttribute(QwtPlotCanvas::BackingStore, false);
  area->unsetCursor();
  setCanvas(area);
  for (const int axis : {QwtAxis::XBottom, QwtAxis::YLeft}) {
    setAxisFont(axis, font_of(Type::caption));
    setAxisMaxMinor(axis, 0);
    setAxisMaxMajor(axis, 5);
  }
  // Qwt leaves no room for the tail of a "y".
  axisWidget(QwtAxis::XBottom)->setContentsMargins(0, 0, 0, 3);
  grid_->enableX(false);
  grid_->attach(this);
}

void Plot::label_axis(QwtAxisId axis, const std::function<QString(double)>& words) {
  setAxisScaleDraw(axis, new WordedScale(words));
}

void Plot::take_colours() {
  setCanvasBackground(colours().card);
  grid_->setPen(colours().border);
  QPalette muted;
  muted.setColor(QPalette::Text, colours().muted);
  for (const int axis : {QwtAxis::XBottom, QwtAxis::YLeft}) axisWidget(axis)->setPalette(muted);
  replot();
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) take_colours();
  QwtPlot::changeEvent(event);
}

}  // namespace lullwork
