#include "ui/pages/page.h"

#include <QApplication>
#include <QBuffer>
#include <QClipboard>

#include "core/base/files/durable_files.h"
#include "core/protocol/invite_message.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

Page::Page(VolunteerModel& model, int widest) : model_(model) {
  setFrameShape(QFrame::NoFrame);
  setWidgetResizable(true);
  setFocusPolicy(Qt::ClickFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  body_->setContentsMargins(24, 20, 24, 20);
  QWidget* const column = as_widget(body_);
  column->setMaximumWidth(widest);
  setWidget(as_widget(row({column})));

  connect(&model, &VolunteerModel::changed, this, [this] {
    if (isVisible() && model_.watched()) refresh();
  });
  connect(qApp, &QApplication::focusChanged, this, [this](const QWidget* /*before*/, QWidget* now) {
    // Only keyboard focus scrolls the page, because a click must not move what is under the pointer.
    if (now != nullptr && widget()->isAncestorOf(now) && QApplication::mouseButtons() == Qt::NoButton)
      ensureWidgetVisible(now);
  });
}

void Page::showEvent(QShowEvent* event) {
  refresh();
  QScrollArea::showEvent(event);
}

PageId page_to_find_projects(const VolunteerView& view) {
  return view.lists.empty() ? PageId::projects : PageId::discover;
}

std::vector<Choice> project_choices(const VolunteerView& view) {
  std::vector<Choice> choices;
  choices.reserve(view.projects.size());
  for (const ProjectView& project : view.projects)
    choices.push_back({QString::fromStdString(project.joined.invite.project_key.hex()), Wording::name_of(project)});
  return choices;
}

void share_picture(VolunteerModel& model, QWidget* parent, const SharedFigures& figures) {
  const QImage picture = draw_share_picture(figures);
  QApplication::clipboard()->setImage(picture);
  emit model.success_reported(Page::tr("The picture is on the clipboard, ready to paste. You can also save it."));
  ask_where_to_save(parent, Page::tr("Save the picture"), "lullwork.png", [&model, picture](const Path& file) {
    model.save_file(file, [picture, file] {
      QBuffer bytes;
      picture.save(&bytes, "png");
      write_file_durably(file, bytes.data().toStdString());
    });
  });
}

void copy_invite(VolunteerModel& model, const ProjectStatus& project, const std::string& link) {
  QApplication::clipboard()->setText(QString::fromStdString(invite_message(project, link)));
  emit model.success_reported(Page::tr("The invite is on the clipboard, ready to send."));
}

}  // namespace lullwork
