// Uses the real window as a person would: it can only find, read and press what is on show.
#pragma once

#include <QTest>

#include "tests/support/checks.h"
#include "tests/support/test_project.h"
#include "tests/ui/display.h"
#include "ui/desktop.h"

namespace lullwork {

// Turns the event loop until the condition holds, and fails the test if it never does.
void wait_until(const std::function<bool()>& condition, const QString& what);

class Driver {
 public:
  // Past the welcome, unless the launch says otherwise.
  explicit Driver(VolunteerOptions options, const Launch& launch = {.start = true});

  Desktop& app() { return app_; }
  MainWindow& window() { return app_.window(); }
  const VolunteerView& view() { return app_.model().view(); }

  // A path is object names with slashes between them. Null if nothing of that name is visible.
  QWidget* visible(const QString& path);
  template <class Widget = QWidget>
  Widget& find(const QString& path) {
    wait_until([&] { return visible(path) != nullptr; }, path + " to show");
    return dynamic_cast<Widget&>(*visible(path));
  }
  // Of a label. Empty if it is hidden.
  QString text(const QString& path);
  void wait_for_text(const QString& path, const QString& part);

  void click(const QString& path);
  // Replaces the text by way of the clipboard.
  void paste(const QString& path, const QString& text);
  void enter(const QString& path, const QString& text);
  void choose(const QString& path, const QString& item);
  void choose_file(const Path& file);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void join(const TestProject& project, const QString& button = "join");

 private:
  Desktop app_;
};

// Says what is wrong with the first control on show that has no name, or that the keyboard cannot reach.
QString keyboard_fault(Driver& user);
QString card_of(const TestProject& project);

}  // namespace lullwork
