// A Driver uses the real window as a person would: it can only find, read and press what is visible.
#pragma once

#include <QTest>

#include "tests/support/checks.h"
#include "tests/support/test_project.h"
#include "tests/ui/display.h"
#include "ui/desktop.h"

namespace lullwork {

// Runs the event loop until the condition holds, and fails the test if it never does.
void wait_until(const std::function<bool()>& condition, const QString& what);

class Driver {
 public:
  // The default launch skips the welcome page.
  explicit Driver(VolunteerOptions options, const LaunchRequest& launch = {.start = true});

  Desktop& app() { return app_; }
  MainWindow& window() { return app_.window(); }
  const VolunteerView& view() { return app_.model().view(); }

  // A path is a list of object names with slashes between them. Returns null if no such widget is visible.
  QWidget* visible(const QString& path);
  template <class Widget = QWidget>
  Widget& find(const QString& path) {
    wait_until([&] { return visible(path) != nullptr; }, path + " to show");
    return dynamic_cast<Widget&>(*visible(path));
  }
  // Returns a label's text, or an empty string if the label is hidden.
  QString text(const QString& path);
  void wait_for_text(const QString& path, const QString& part);

  void click(const QString& path);
  // Replaces a field's text by pasting from the clipboard.
  void paste(const QString& path, const QString& text);
  void enter(const QString& path, const QString& text);
  void choose(const QString& path, const QString& item);
  // Opens the menu beside the Pause button, and chooses the item of this name.
  void choose_pause(const QString& item);
  void choose_file(const Path& file);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void join(const TestProject& project, const QString& button = "join");

 private:
  Desktop app_;
};

// Describes the first visible control that has no accessible name or that the keyboard cannot reach.
// Returns an empty string if there is none.
QString accessibility_fault(Driver& user);
// Fails the test if the page is wider than the smallest window, or shows an address outside its details. If
// LULLWORK_SCREENSHOTS names a folder, it also saves the window or its open dialog there in both themes, small and
// large, and the whole of a page that scrolls.
void inspect(Driver& user, const QString& name);
QString card_of(const TestProject& project);

}  // namespace lullwork
