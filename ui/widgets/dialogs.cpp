#include "ui/widgets/dialogs.h"

#include <QDesktopServices>
#include <QFileDialog>
#include <QListWidget>
#include <QUrl>

#include "ui/widgets/cards.h"

namespace lullwork {
namespace {

QFileDialog* file_dialog(QWidget* parent, const QString& title, const std::function<void(const Path&)>& chosen) {
  auto* const dialog = named(new QFileDialog(parent, title, QDir::homePath()), "file_dialog");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, [chosen](const QStringList& files) {
    for (const QString& file : files) chosen(QFileInfo(file).filesystemFilePath());
  });
  return dialog;
}

}  // namespace

QWidget* ask(QWidget* parent, const Question& question, const std::function<void()>& on_yes) {
  auto* const dialog = named(new QDialog(parent), "question", question.title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Lullwork");
  auto* const yes = make_button("yes", question.yes);
  auto* const no = make_button("no", question.no, Emphasis::primary);
  auto* const layout = stack({Label::paragraph(question.title, Tone::normal, TextStyle::heading),
                              Label::paragraph(question.text, Tone::muted), row({LayoutItem::spacer(), yes, no})},
                             gap);
  layout->setContentsMargins(24, 20, 24, 20);
  dialog->setLayout(layout);
  constexpr int width = 460;
  dialog->setFixedSize(width, layout->totalHeightForWidth(width));
  no->setDefault(true);
  no->setFocus();
  QObject::connect(yes, &QPushButton::clicked, dialog, &QDialog::accept);
  QObject::connect(no, &QPushButton::clicked, dialog, &QDialog::reject);
  QObject::connect(dialog, &QDialog::accepted, parent, on_yes);
  dialog->open();
  return dialog;
}

void ask_to_pick(QWidget* parent, const QString& title, const QStringList& names,
                 const std::function<void(const QString&)>& picked) {
  auto* const dialog = named(new QDialog(parent), "picker", title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Lullwork");
  auto* const search = make_field("picker_search", Card::tr("Search"), Card::tr("Search"));
  auto* const list = named(new QListWidget(), "picker_list", title);
  auto* const add = make_button("picked", Card::tr("Add"), Emphasis::primary);
  auto* const cancel = make_button("no", Card::tr("Cancel"));
  dialog->setLayout(
      stack({new Label(title, TextStyle::heading), search, list, row({LayoutItem::spacer(), cancel, add})}, gap));
  dialog->layout()->setContentsMargins(24, 20, 24, 20);
  dialog->resize(400, 440);
  const auto show_matches = [=](const QString& text) {
    list->clear();
    list->addItems(names.filter(text.trimmed(), Qt::CaseInsensitive));
    // Without a search, the first name is an arbitrary one, which the Enter key should not add.
    if (!text.trimmed().isEmpty()) list->setCurrentRow(0);
  };
  show_matches({});
  add->setEnabled(false);
  QObject::connect(list, &QListWidget::currentRowChanged, add, [add](int current) { add->setEnabled(current >= 0); });
  add->setDefault(true);
  QObject::connect(search, &QLineEdit::textChanged, dialog, show_matches);
  QObject::connect(list, &QListWidget::itemDoubleClicked, dialog, &QDialog::accept);
  QObject::connect(add, &QPushButton::clicked, dialog, &QDialog::accept);
  QObject::connect(cancel, &QPushButton::clicked, dialog, &QDialog::reject);
  QObject::connect(dialog, &QDialog::accepted, parent, [list, picked] {
    if (list->currentItem() != nullptr) picked(list->currentItem()->text());
  });
  dialog->open();
}

void ask_to_open_link(QWidget* parent, const std::string& url) {
  const QUrl address(QString::fromStdString(url));
  ask(parent,
      {Card::tr("Open %1 in your browser?").arg(elided(address.host(QUrl::EncodeUnicode), 80)),
       Card::tr("The project's owner has chosen this link, and Lullwork has not checked it."), Card::tr("Open"),
       Card::tr("Cancel")},
      [address] { QDesktopServices::openUrl(address); });
}

void open_folder_of(const Path& path) {
  QDesktopServices::openUrl(QUrl::fromLocalFile(QString::fromStdString(path.parent_path().string())));
}

void ask_where_to_save(QWidget* parent, const QString& title, const QString& suggestion,
                       const std::function<void(const Path&)>& chosen) {
  QFileDialog* const dialog = file_dialog(parent, title, chosen);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
  dialog->selectFile(suggestion);
  dialog->open();
}

void ask_what_to_open(QWidget* parent, const QString& title, const std::function<void(const Path&)>& chosen) {
  QFileDialog* const dialog = file_dialog(parent, title, chosen);
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->open();
}

void ask_for_files(QWidget* parent, const QString& title, const std::function<void(const Path&)>& each) {
  QFileDialog* const dialog = file_dialog(parent, title, each);
  dialog->setFileMode(QFileDialog::ExistingFiles);
  dialog->open();
}

void ask_for_folder(QWidget* parent, const QString& title, const std::function<void(const Path&)>& chosen) {
  QFileDialog* const dialog = file_dialog(parent, title, chosen);
  dialog->setFileMode(QFileDialog::Directory);
  dialog->setOption(QFileDialog::ShowDirsOnly);
  dialog->open();
}

}  // namespace lullwork
