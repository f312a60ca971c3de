// This is the base class of the Qwt plots, which lie on a card and follow the theme.
#pragma once

#include <qwt_plot.h>

#include <functional>

class QwtPlotGrid;

namespace lullwork {

class Plot : public QwtPlot {
  Q_OBJECT

 public:
  Plot();
  QSize sizeHint() const override { return {300, 190}; }
  QSize minimumSizeHint() const override { return {200, 150}; }

 protected:
  void label_axis(QwtAxisId axis, const std::function<QString(double)>& format_label);
  // A subclass overrides this to colour its own items too, and calls it at the end of its constructor.
  virtual void apply_colours();
  void changeEvent(QEvent* event) override;

 private:
  QwtPlotGrid* grid_;
};

}  // namespace lullwork
