#include "ui/pages/overview/learning_cards.h"

#include "ui/pages/overview/loss_plot.h"
#include "ui/pages/overview/members_card.h"
#include "ui/pages/page.h"
#include "ui/widgets/text_box.h"

namespace lullwork {
namespace {

// An untrained model writes random bytes. Drawing them would search every font on the PC, and keep those it tried.
QString readable(const std::string& sample) {
  QString text = shown(sample).left(4000);
  if (text.count(QChar::ReplacementCharacter) * 20 < text.size()) return text;
  std::ranges::replace_if(text, [](QChar letter) { return letter.unicode() > '~'; }, QChar(0xb7));
  return text;
}

}  // namespace

LearningCards::LearningCards()
    : plot_(new LossPlot()),
      sample_(named(new TextBox(), "sample", tr("What the model writes now"))),
      members_(new MembersCard()) {
  no_sample_->say(tr("Nothing yet"), tr("It writes a few lines as the rounds go by."));
  choice_->setMinimumWidth(170);
  auto* const curve = new Card({row({{stack({name_, facts_}, 0), 1}, choice_}), {plot_, 1}, legend_, {no_curve_, 1}});
  curve->body().setSpacing(8);
  auto* const writing =
      new Card({new Label(tr("What the model writes now"), Type::heading), {sample_, 1}, {no_sample_, 1}});
  setLayout(stack({{new Columns(340, {curve, writing}), 1}, members_}, gap));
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
  legend_->setHidden(plot_->isHidden());
}

void LearningCards::show_hosted(const ProjectStatus& status) {
  name_->set(tr("Loss on held-out text"));
  choice_->hide();
  legend_->hide();
  show_project({.status = status});
}

const ProjectView& LearningCards::choose_project(const VolunteerView& view) {
  set_choices(*choice_, project_choices(view));
  choice_->setVisible(view.projects.size() > 1);
  std::set<std::string> at_work;
  for (const DeviceView& device : view.devices) {
    if (device.work.unit) at_work.insert(device.work.project);
  }
  if (!chosen_by_user_ && !choice_->hasFocus() && !at_work.empty() && !at_work.contains(chosen_key(*choice_)))
    choice_->setCurrentIndex(std::max(0, choice_->findData(QString::fromStdString(*at_work.begin()))));
  return view.projects.at(choice_->currentIndex());
}

void LearningCards::show_project(const ProjectView& project) {
  static const ProjectStatus unknown;
  const ProjectStatus& status = project.status ? *project.status : unknown;
  QStringList facts;
  if (project.status)
    facts << tr("%1 of %2 rounds done").arg(Wording::number(status.round), Wording::number(status.rounds));
  if (const std::optional<double> loss = status.loss()) facts << tr("Loss %1").arg(Wording::decimal(*loss, 3));
  facts_->set_or_hide(facts.join("  ·  "));

  plot_->show_curve(status.curve, project.own_rounds);
  plot_->setAccessibleDescription(facts_->text());
  const bool has_curve = plot_->point_count() > 1;
  plot_->setVisible(has_curve);
  no_curve_->setHidden(has_curve);
  if (!project.unreachable.empty()) {
    no_curve_->say(tr("The project is out of reach"), shortened(shown(project.unreachable), 240));
  } else if (project.status) {
    no_curve_->say(tr("No curve yet"), tr("It starts when the first round is in."));
  } else {
    no_curve_->say(tr("Asking for news…"));
  }

  if (std::exchange(shown_sample_, status.sample) != status.sample) sample_->setPlainText(readable(status.sample));
  sample_->setHidden(status.sample.empty());
  no_sample_->setVisible(status.sample.empty());
  members_->show_status(status);
}

}  // namespace lullwork
