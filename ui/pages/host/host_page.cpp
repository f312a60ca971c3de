#include "ui/pages/host/host_page.h"

#include <QScrollBar>

#include "ui/pages/host/dashboard.h"
#include "ui/pages/host/new_project_form.h"
#include "ui/pages/host/review_cards.h"

namespace lullwork {

HostPage::HostPage(VolunteerModel& model, HostModel& host)
    : Page(model, 980),
      host_(host),
      sections_(new SegmentedControl(
          "host",
          {{"progress", tr("Progress")}, {"people", tr("People")}, {"about", tr("About")}, {"model", tr("Model")}},
          Emphasis::quiet)),
      form_(new NewProjectForm(host)),
      review_(new ReviewCards(host.wizard())) {
  opening_->set_message(tr("Opening…"));
  add({row({{new Label(tr("Host"), TextStyle::title), 1}, sections_}), problem_, stages_, LayoutItem::spacer()});
  for (QWidget* const stage : std::initializer_list<QWidget*>{opening_, form_, review_}) {
    stages_->addWidget(stage);
    stage->hide();
  }
  connect(&host, &HostModel::changed, this, [this] {
    if (isVisible()) refresh();
  });
  connect(&host.wizard(), &ProjectWizard::created, form_, &NewProjectForm::clear);
  host.restore();
}

void HostPage::showEvent(QShowEvent* event) {
  host_.set_watched(true);
  Page::showEvent(event);
}

void HostPage::hideEvent(QHideEvent* event) {
  host_.set_watched(false);
  Page::hideEvent(event);
}

void HostPage::refresh() {
  problem_->set_message(host_.problem(HostModel::Operation::opening), Tone::bad);
  QWidget* const stage = current_stage();
  if (stage == form_) form_->refresh();
  if (stage == review_) review_->refresh();
  if (stage == dashboard_) dashboard_->refresh();
  show_stage(stage);
}

QWidget* HostPage::current_stage() {
  const HostView& hosted = host_.view();
  if (dashboard_ != nullptr && (!hosted.open || hosted.hosting.folder != dashboard_folder_)) {
    show_stage(opening_);
    std::exchange(dashboard_, nullptr)->deleteLater();
  }
  if (hosted.open) {
    if (dashboard_ == nullptr) {
      dashboard_folder_ = hosted.hosting.folder;
      stages_->addWidget(dashboard_ = new Dashboard(model(), host_, *sections_));
    }
    return dashboard_;
  }
  if (host_.wizard().step() != ProjectWizard::Step::editing) return review_;
  if (!hosted.ready || host_.busy(HostModel::Operation::opening)) return opening_;
  return form_;
}

void HostPage::show_stage(QWidget* stage) {
  if (stage == stage_) return;
  // Otherwise Qt moves the focus to the next button, where a stray key would press it.
  if (isAncestorOf(window()->focusWidget())) setFocus();
  if (stage_ != nullptr) stage_->hide();
  stage_ = stage;
  stage->show();
  sections_->setVisible(stage == dashboard_);
  verticalScrollBar()->setValue(0);
}

}  // namespace lullwork
