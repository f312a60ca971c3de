#include "ui/widgets/dialogs.h"

#include <QFileDialog>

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
