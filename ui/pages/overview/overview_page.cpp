#include "ui/pages/overview/overview_page.h"

#include <QDesktopServices>
#include <QUrl>

#include "core/base/version.h"
#include "ui/pages/overview/away_card.h"
#include "ui/pages/overview/device_card.h"
#include "ui/pages/overview/learning_cards.h"
#include "ui/pages/overview/status_card.h"
#include "ui/pages/projects/finished_card.h"
#include "ui/pages/projects/practice_card.h"

namespace lullwork {

OverviewPage::OverviewPage(VolunteerModel& model, AwayTracker& away)
    : Page(model),
      status_(new StatusCard(model)),
      away_(new AwayCard(model, away)),
      learning_(new LearningCards()),
      practice_(new PracticeCard(model)) {
  add({status_,
       away_,
       finished_.layout(),
       update_,
       no_gpu_,
       settings_problem_,
       history_problem_,
       problem_,
       gpus_.layout(),
       minor_devices_.layout(),
       {learning_, 1},
       practice_,
       {filler_, 1}});
  connect(status_, &StatusCard::project_wanted, this, [this] { emit page_wanted(page_to_find_projects(view())); });
  connect(update_, &Notice::action_clicked, this,
          [] { QDesktopServices::openUrl(QUrl(QString::fromStdString(download_page()))); });
  connect(learning_, &LearningCards::other_project_chosen, this, &OverviewPage::refresh);
  connect(no_gpu_, &Notice::action_clicked, this,
          [this, &model] { model.use_device(view().devices.back().info, true); });
  connect(problem_, &Notice::action_clicked, this, [this, &model] {
    for (const ProjectView& project : view().projects) {
      if (!project.problem.empty()) model.try_again(project.joined.invite.project_key);
    }
  });
}

void OverviewPage::refresh() {
  status_->refresh();
  away_->refresh();
  const FinishedProject* const record = project_just_finished(view());
  if (record != nullptr) finished_.get_or_create(record->key.hex(), model(), record->key).show_record(*record);
  finished_.remove_unused();
  show_notices();
  for (const DeviceView& device : view().devices) {
    KeyedWidgets<DeviceCard>& cards = device.info.is(CardKind::discrete) ? gpus_ : minor_devices_;
    cards.get_or_create(device.info.key(), model(), device.info).show_device(device);
  }
  gpus_.remove_unused();
  if (record == nullptr) learning_->show_view(view());
  learning_->setHidden(record != nullptr || view().projects.empty());
  practice_->refresh(view().projects.empty());
  filler_->setVisible(learning_->isHidden());
}

void OverviewPage::show_notices() {
  const bool offer_cpu = !view().why_no_gpu.empty() && !view().devices.empty() && !view().devices.back().enabled &&
                         !model().overrides().names_device();
  QString offer = tr("The CPU can train too, though far more slowly than a GPU.");
  // The status card may already have said why there is no GPU.
  if (view().pause_reason != PauseReason::unusable) offer = display_text(view().why_no_gpu) + ' ' + offer;
  no_gpu_->set_message(offer_cpu ? offer : QString(), Tone::accent);
  settings_problem_->set_message(display_text(view().settings_problem), Tone::bad);
  history_problem_->set_message(display_text(view().history_problem), Tone::bad);
  update_->set_message(view().newer_version.empty()
                           ? QString()
                           : tr("Lullwork %1 is out. Nothing is installed unless you do it yourself.")
                                 .arg(display_text(view().newer_version)),
                       Tone::accent);
  QStringList summaries;
  QStringList details;
  for (const ProjectView& project : view().projects) {
    if (project.problem.empty()) continue;
    const Problem problem = problem_of(project);
    summaries << tr("%1: %2").arg(elided(Wording::name_of(project), 40), problem.summary);
    if (!problem.details.isEmpty()) details << problem.details;
  }
  problem_->set_problem({summaries.join(' '), details.join('\n')});
}

}  // namespace lullwork
