#include "ui/pages/overview/learning_cards.h"

#include "ui/pages/overview/loss_plot.h"
#include "ui/pages/overview/submodels_card.h"
#include "ui/pages/page.h"
#include "ui/widgets/text_box.h"

namespace lullwork {
namespace {

// An untrained model writes random bytes. To draw them, Qt would search every font on the PC and keep each one loaded.
QString readable(const std::string& sample) {
  QString text = display_text(sample).left(4000);
  if (text.count(QChar::ReplacementCharacter) * 20 < text.size()) return text;
  std::ranges::replace_if(text, [](QChar letter) { return letter.unicode() > '~'; }, QChar(0xb7));
  return text;
}

QStringList rollout_facts(const RolloutStatus& rollouts) {
  QStringList facts;
  if (rollouts.accuracy) facts << LearningCards::tr("%1% correct").arg(Wording::decimal(100 * *rollouts.accuracy, 1));
  if (rollouts.reward) facts << LearningCards::tr("Reward %1").arg(Wording::decimal(*rollouts.reward, 2));
  if (rollouts.answer_tokens)
    facts << LearningCards::tr("%1 tokens an answer").arg(Wording::rounded(*rollouts.answer_tokens));
  return facts;
}

// A project that learns from rewards shows its accuracy in per cent, where any other shows its loss.
std::vector<LossPoint> curve_of(const ProjectStatus& status) {
  if (!status.rollouts) return status.curve;
  std::vector<LossPoint> curve;
  for (const RolloutPoint& point : status.rollouts->curve) {
    if (point.accuracy) curve.push_back({.round = point.round, .loss = 100 * *point.accuracy});
  }
  return curve;
}

}  // namespace

LearningCards::LearningCards()
    : plot_(new LossPlot()),
      sample_(named(new TextBox(), "sample", tr("What the model writes now"))),
      submodels_(new SubmodelsCard()) {
  no_sample_->set_message(tr("Nothing yet"),
                          tr("A sample of the model's writing will appear here after a few rounds."));
  choice_->setMinimumWidth(170);
  auto* const curve = new Card({row({{stack({name_, facts_}, 0), 1}, choice_}), {plot_, 1}, legend_, {no_curve_, 1}});
  curve->body().setSpacing(8);
  auto* const writing =
      new Card({new Label(tr("What the model writes now"), TextStyle::heading), {sample_, 1}, {no_sample_, 1}});
  setLayout(stack({{new Columns(340, {curve, writing}), 1}, submodels_}, gap));
  connect(choice_, &QComboBox::activated, this, [this] {
    chosen_by_user_ = true;
    emit other_project_chosen();
  });
}

void LearningCards::show_view(const VolunteerView& view) {
  setHidden(view.projects.empty());
  if (view.projects.empty()) return;
  const ProjectView& project = choose_project(view);
  name_->set(Wording::name_of(project));
  show_project(project);
  const bool shows_accuracy = project.status && project.status->rollouts;
  legend_->set(shows_accuracy ? tr("Right answers in per cent, by round: higher is better. Dots mark your rounds.")
                              : tr("Loss by round: lower is better. Dots mark your rounds."));
  legend_->setHidden(plot_->isHidden());
}

void LearningCards::show_hosted(const ProjectStatus& status) {
  const QString of_rollouts =
      status.rollouts && status.rollouts->trains ? tr("Accuracy on held-out prompts") : tr("Answers");
  name_->set(status.rollouts ? of_rollouts : tr("Loss on held-out text"));
  choice_->hide();
  legend_->hide();
  show_project({.status = status});
}

const ProjectView& LearningCards::choose_project(const VolunteerView& view) {
  set_choices(*choice_, project_choices(view));
  choice_->setVisible(view.projects.size() > 1);
  std::set<PublicKey> at_work;
  for (const DeviceView& device : view.devices) {
    if (device.work.unit) at_work.insert(device.work.project);
  }
  if (!chosen_by_user_ && !choice_->hasFocus() && !at_work.empty() &&
      !at_work.contains(PublicKey(chosen_key(*choice_))))
    choice_->setCurrentIndex(std::max(0, choice_->findData(QString::fromStdString(at_work.begin()->hex()))));
  return view.projects.at(choice_->currentIndex());
}

void LearningCards::show_project(const ProjectView& project) {
  static const ProjectStatus unknown;
  const ProjectStatus& status = project.status ? *project.status : unknown;
  QStringList facts;
  if (project.status) facts << Wording::rounds_done(status);
  if (const std::optional<double> loss = status.loss()) facts << tr("Loss %1").arg(Wording::decimal(*loss, 3));
  if (status.rollouts) facts << rollout_facts(*status.rollouts);
  facts_->set_or_hide(Wording::fact_line(facts));

  plot_->show_curve(curve_of(status), project.own_rounds);
  plot_->setAccessibleName(status.rollouts ? tr("Accuracy by round") : tr("Loss by round"));
  plot_->setAccessibleDescription(facts_->text());
  const bool has_curve = plot_->point_count() > 1;
  plot_->setVisible(has_curve);
  no_curve_->setHidden(has_curve);
  if (!project.unreachable.empty()) {
    no_curve_->set_message(tr("The project is offline"),
                           tr("Your work is saved, and Lullwork keeps trying to connect."));
  } else if (status.rollouts && !status.rollouts->trains) {
    no_curve_->set_message(tr("%1 answers so far").arg(Wording::number(status.rollouts->answers)),
                           tr("This project writes a data set. It trains no model, and so has no curve."));
  } else if (status.rollouts) {
    no_curve_->set_message(tr("No curve yet"), tr("The curve appears when the accuracy has been measured twice."));
  } else if (project.status) {
    no_curve_->set_message(tr("No curve yet"), tr("The curve appears when the first round is complete."));
  } else {
    no_curve_->set_message(tr("Contacting the project…"));
  }

  if (std::exchange(shown_sample_, status.sample) != status.sample) sample_->setPlainText(readable(status.sample));
  sample_->setHidden(status.sample.empty());
  no_sample_->setVisible(status.sample.empty());
  submodels_->show_status(status);
}

}  // namespace lullwork
