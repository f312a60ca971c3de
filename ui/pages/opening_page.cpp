#include "ui/pages/opening_page.h"

#include <QDesktopServices>
#include <QUrl>

#include "ui/widgets/dialogs.h"

namespace lullwork {

OpeningPage::OpeningPage(VolunteerModel& model) : Page(model, 640) {
  auto* const again = make_button("open_again", tr("Try again"), Emphasis::primary);
  auto* const folder = make_button("show_folder", tr("Open the folder"));
  auto* const restore = make_button("rescue_identity", tr("Restore an identity…"));
  auto* const quit = make_button("give_up", tr("Quit"));
  auto* const reassurance = Label::paragraph(tr("Nothing has been changed or deleted."), Tone::muted);
  reassurance->setAlignment(Qt::AlignHCenter);
  title_->setAlignment(Qt::AlignHCenter);
  actions_ = as_widget(
      stack({reassurance, row({LayoutItem::spacer(), again, folder, restore, quit, LayoutItem::spacer()})}, gap));
  add({LayoutItem::spacer(), row({new Badge(72)}), title_, cause_, actions_, LayoutItem::spacer()});

  connect(again, &QPushButton::clicked, &model, &VolunteerModel::open_again);
  connect(quit, &QPushButton::clicked, &model, &VolunteerModel::close);
  connect(folder, &QPushButton::clicked, this,
          [&model] { QDesktopServices::openUrl(QUrl::fromLocalFile(QString::fromStdString(model.home().string()))); });
  connect(restore, &QPushButton::clicked, this, [this, &model] {
    ask_what_to_open(this, tr("Restore an identity"), [&model](const Path& file) { model.restore_identity(file); });
  });
}

void OpeningPage::refresh() {
  const bool failed = model().phase() == VolunteerModel::Phase::failed;
  title_->set(failed ? tr("Lullwork cannot start") : tr("Starting…"));
  cause_->set_message(failed ? model().failure() : QString(), Tone::bad);
  actions_->setVisible(failed);
}

}  // namespace lullwork
