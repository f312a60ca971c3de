// These dialogs ask questions without blocking the event loop. Each dialog deletes itself.
#pragma once

#include <QString>
#include <QStringList>
#include <functional>

#include "core/base/files/files.h"

class QWidget;

namespace lullwork {

struct Question {
  QString title;
  QString text;
  QString yes;
  // Enter and Escape both give this answer.
  QString no;
};

// The dialog's object name is "question", and its buttons are named "yes" and "no".
QWidget* ask(QWidget* parent, const Question& question, const std::function<void()>& on_yes);

// Lets the user pick one of the names. The dialog's object name is "picker", and it has "picker_search", "picker_list"
// and "picked".
void ask_to_pick(QWidget* parent, const QString& title, const QStringList& names,
                 const std::function<void(const QString&)>& picked);

// Asks before it opens an address that a stranger has chosen, and names its host.
void ask_to_open_link(QWidget* parent, const std::string& url);
// Shows the folder that holds the path in the system's file manager.
void open_folder_of(const Path& path);

// These dialogs have the object name "file_dialog". A saved file without an extension gets the suggestion's.
void ask_where_to_save(QWidget* parent, const QString& title, const QString& suggestion,
                       const std::function<void(const Path&)>& chosen);
void ask_what_to_open(QWidget* parent, const QString& title, const std::function<void(const Path&)>& chosen);
void ask_for_files(QWidget* parent, const QString& title, const std::function<void(const Path&)>& each);
void ask_for_folder(QWidget* parent, const QString& title, const std::function<void(const Path&)>& chosen);

}  // namespace lullwork
