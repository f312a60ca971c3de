// This card plots the figures that the hosted project records for each round, such as its training loss.
#pragma once

#include "core/methods/method.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class LossPlot;

class MetricsCard : public Card {
  Q_OBJECT

 public:
  MetricsCard();
  // The card is hidden while there is nothing to plot.
  void show_metrics(std::map<std::string, std::vector<Metric>> metrics);

 private:
  void show_chosen();

  std::map<std::string, std::vector<Metric>> metrics_;
  LossPlot* plot_;
  QComboBox* choice_ = make_choice("metric_choice", tr("The figure to plot"));
  Label* latest_ = named(new Label({}, TextStyle::heading), "metric_latest");
  Label* help_ = Label::paragraph({}, Tone::muted, TextStyle::caption);
};

}  // namespace lullwork
