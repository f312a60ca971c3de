// A Qwt plot that belongs on a card, and follows the theme.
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
  void label_axis(QwtAxisId axis, const std::function<QString(double)>& words);
  // A subclass colours its own items too, and calls this at the end of its constructor.
  virtual void take_colours();
  void changeEvent(QEvent* event) override;

 private:
  QwtPlotGrid* grid_;
};

}  // namespace lullwork
