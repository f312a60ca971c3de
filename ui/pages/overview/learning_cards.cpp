#include "ui/pages/overview/learning_cards.h"

#include "ui/pages/overview/loss_plot.h"
#include "ui/pages/overview/submodels_card.h"
#include "ui/pages/page.h"
#include "ui/widgets/text_box.h"

namespace lullwork {
namespace {

QStringList rollout_facts(const RolloutStatus& rollouts) {
  QStringList facts;
  if (rollouts.accuracy) facts << LearningCards::tr("%1% correct").arg(Wording::decimal(100 * *rollouts.accuracy, 1));
  if (rollouts.reward)
    facts << LearningCards::tr("Answers score %1 on average").arg(Wording::decimal(*rollouts.reward, 2));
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

QString legend_for(bool shows_accuracy) {
  return shows_accuracy
             ? LearningCards::tr("This is the percentage of right answers after each round, so higher is better.")
             : LearningCards::tr(
                   "The loss says how badly the model guesses text that it has never seen, so lower is better.");
}

}  // namespace

LearningCards::LearningCards()
    : plot_(new LossPlot()),
      sample_(named(new TextBox(), "sample", tr("What the model writes now"))),
      submodels_(new SubmodelsCard()) {
  no_sample_->set_message(tr("Nothing yet"),
                          tr("A sample of the model's writing will appear here after a few rounds."));
  choice_->setMinimumWidth(170);
  auto* const curve = new Card({stack({row({{name_, 1}, choice_}), facts_}, 2), {plot_, 1}, legend_, {no_curve_, 1}});
  curve->body().setSpacing(8);
  auto* const writing = new Card(
      {new Label(tr("What the model writes now"), TextStyle::heading), {sample_, 1}, {no_sample_, 1}, sample_note_});
  setLayout(stack({news_, {new Columns(340, {curve, writing}), 1}, submodels_}, gap));
  connect(choice_, &QComboBox::activated, this, [this] {
    chosen_by_user_ = true;
    emit other_project_chosen();
  });
}

void LearningCards::show_view(const VolunteerView& view) {
  if (view.projects.empty()) return;
  const ProjectView& project = choose_project(view);
  name_->set(Wording::name_of(project));
  show_project(project, view);
  const bool shows_accuracy = project.status && project.status->rollouts;
  legend_->set(legend_for(shows_accuracy) + ' ' + tr("Dots mark the rounds that you helped with."));
  legend_->setHidden(plot_->isHidden());
  const QString news = project.status ? display_text(project.status->about.news) : QString();
  news_->set_message(news.isEmpty() ? QString() : tr("News from %1: %2").arg(elided(name_->text(), 40), news),
                     Tone::accent);
}

void LearningCards::show_hosted(const ProjectStatus& status) {
  const QString of_rollouts =
      status.rollouts && status.rollouts->trains ? tr("Right answers in the test") : tr("Answers");
  name_->set(status.rollouts ? of_rollouts : tr("How the model is learning"));
  choice_->hide();
  show_project({.status = status}, {});
  legend_->set(legend_for(status.rollouts.has_value()));
  legend_->setHidden(plot_->isHidden());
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

void LearningCards::show_project(const ProjectView& project, const VolunteerView& view) {
  static const ProjectStatus unknown;
  const ProjectStatus& status = project.status ? *project.status : unknown;
  QStringList facts;
  if (project.status) facts << Wording::rounds_done(status);
  if (const std::optional<double> loss = status.loss()) facts << tr("Loss %1").arg(Wording::decimal(*loss, 3));
  if (const QString left = time_left_of(project, view); !left.isEmpty()) facts << left;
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
    no_curve_->set_message(tr("No curve yet"), tr("The curve appears after the first rounds."));
  } else {
    no_curve_->set_message(tr("Contacting the project…"));
  }

  if (std::exchange(shown_sample_, status.sample) != status.sample)
    sample_->setPlainText(readable_sample(status.sample));
  sample_->setHidden(status.sample.empty());
  sample_note_->setHidden(status.sample.empty() || status.round * 4 > status.rounds);
  no_sample_->setVisible(status.sample.empty());
  submodels_->show_status(status);
}

}  // namespace lullwork
