#include "ui/pages/page.h"

#include <QApplication>

namespace lullwork {

Page::Page(VolunteerModel& model, int widest) : model_(model) {
  setFrameShape(QFrame::NoFrame);
  setWidgetResizable(true);
  setFocusPolicy(Qt::ClickFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  body_->setContentsMargins(24, 20, 24, 20);
  QWidget* const column = boxed(body_);
  column->setMaximumWidth(widest);
  setWidget(boxed(row({column})));

  connect(&model, &VolunteerModel::changed, this, [this] {
    if (isVisible() && model_.watched()) refresh();
  });
  connect(qApp, &QApplication::focusChanged, this, [this](const QWidget* /*before*/, QWidget* now) {
    // A click must not move what is under the pointer.
    if (now != nullptr && widget()->isAncestorOf(now) && QApplication::mouseButtons() == Qt::NoButton)
      ensureWidgetVisible(now);
  });
}

void Page::showEvent(QShowEvent* event) {
  refresh();
  QScrollArea::showEvent(event);
}

std::vector<Choice> project_choices(const VolunteerView& view) {
  std::vector<Choice> choices;
  choices.reserve(view.projects.size());
  for (const ProjectView& project : view.projects)
    choices.push_back({QString::fromStdString(project.joined.invite.project_key), Wording::name_of(project)});
  return choices;
}

}  // namespace lullwork
