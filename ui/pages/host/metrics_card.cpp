#include "ui/pages/host/metrics_card.h"

#include <QLocale>

#include "ui/model/wording.h"
#include "ui/pages/overview/loss_plot.h"

namespace lullwork {
namespace {

constexpr std::string_view source_prefix = "held_out/loss/";

struct MetricWords {
  std::string name;
  QString title;
  QString help;
};

// The held-out loss of all sources together has a card of its own.
std::vector<MetricWords> words_for(const std::map<std::string, std::vector<Metric>>& metrics) {
  std::vector<MetricWords> words = {
      {"train/loss", MetricsCard::tr("Training loss"),
       MetricsCard::tr("This is the loss on the text that is being trained. If it falls while the loss above rises, "
                       "the model is learning its data by heart.")},
      {"train/gradient_norm", MetricsCard::tr("Gradient norm"),
       MetricsCard::tr("This says how hard the data pulls at the model. If it keeps rising or jumps about, the "
                       "learning rate is probably too high.")},
      {"train/learning_rate", MetricsCard::tr("Learning rate"),
       MetricsCard::tr("This is the size of the training steps. It falls towards the end of the project.")},
      {"train/tokens_per_second", MetricsCard::tr("Tokens a second"),
       MetricsCard::tr("This is the speed of the whole crowd, with all waiting included.")},
      {"held_out/reward_margin", MetricsCard::tr("Reward margin"),
       MetricsCard::tr("This says how much more the model now favours the chosen answers. Higher is better.")},
      {"held_out/reward_accuracy", MetricsCard::tr("Reward accuracy"),
       MetricsCard::tr("In this share of the test pairs, training has favoured the chosen answer.")}};
  std::erase_if(words, [&](const MetricWords& each) { return !metrics.contains(each.name); });
  for (const auto& [name, points] : metrics) {
    if (!name.starts_with(source_prefix)) continue;
    words.push_back({name, MetricsCard::tr("Test loss on %1").arg(display_text(name.substr(source_prefix.size()))),
                     MetricsCard::tr("This is the loss on one source of your data. Lower is better.")});
  }
  return words;
}

}  // namespace

MetricsCard::MetricsCard() : plot_(named(new LossPlot(), "metric_plot", tr("The chosen figure by round"))) {
  choice_->setMinimumWidth(230);
  add({row({{latest_, 1}, choice_}), {plot_, 1}, help_});
  body().setSpacing(8);
  connect(choice_, &QComboBox::activated, this, &MetricsCard::show_chosen);
}

void MetricsCard::show_metrics(std::map<std::string, std::vector<Metric>> metrics) {
  metrics_ = std::move(metrics);
  std::vector<Choice> choices;
  for (const MetricWords& words : words_for(metrics_))
    choices.push_back({QString::fromStdString(words.name), words.title});
  setHidden(choices.empty());
  set_choices(*choice_, choices);
  show_chosen();
}

void MetricsCard::show_chosen() {
  const std::vector<MetricWords> all = words_for(metrics_);
  const auto words = std::ranges::find(all, chosen_key(*choice_), &MetricWords::name);
  if (words == all.end()) return;
  std::vector<LossPoint> curve;
  for (const Metric& point : metrics_.at(words->name)) curve.push_back({.round = point.round, .loss = point.value});
  plot_->show_curve(curve, {});
  const double latest = curve.back().loss;
  latest_->set(tr("%1 in round %2")
                   .arg(latest >= 1000 ? Wording::rounded(latest) : QLocale().toString(latest, 'g', 4),
                        Wording::number(curve.back().round)));
  help_->set(words->help);
}

}  // namespace lullwork
