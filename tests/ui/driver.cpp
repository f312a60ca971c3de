#include "tests/ui/driver.h"

#include <QAccessible>
#include <QApplication>
#include <QButtonGroup>
#include <QClipboard>
#include <QFileDialog>
#include <QMenu>

namespace lullwork {
namespace {

constexpr int timeout_ms = 30'000;

// Fails the test by throwing, so that the test function ends however deep the call is.
void give_up(const QString& cause) {
  const QTest::ThrowOnFailEnabler throwing;
  QFAIL(qPrintable(cause));
}

}  // namespace

void wait_until(const std::function<bool()>& condition, const QString& what) {
  if (!QTest::qWaitFor(condition, timeout_ms)) give_up("Waited in vain for " + what);
}

Driver::Driver(VolunteerOptions options, const LaunchRequest& launch) : app_(std::move(options), launch) {
  wait_until([&] { return view().ready || app_.model().phase() == VolunteerModel::Phase::failed; }, "the volunteer");
  wait_until([&] { return window().isActiveWindow(); }, "the window");
}

QWidget* Driver::visible(const QString& path) {
  QWidget* found = &window();
  for (const QString& name : path.split('/')) {
    const QList<QWidget*> all = found->findChildren<QWidget*>(name);
    const auto shown = std::ranges::find_if(all, &QWidget::isVisible);
    if (shown == all.end()) return nullptr;
    found = *shown;
  }
  return found;
}

QString Driver::text(const QString& path) {
  const auto* const label = qobject_cast<QLabel*>(visible(path));
  return label == nullptr ? QString() : label->text().remove(QChar(0x200b));
}

void Driver::wait_for_text(const QString& path, const QString& part) {
  if (!QTest::qWaitFor([&] { return text(path).contains(part); }, timeout_ms))
    give_up(QString("%1 says \"%2\", without \"%3\". The state: %4")
                .arg(path, text(path), part, display_text(view().sentence)));
}

void Driver::click(const QString& path) {
  const auto is_clickable = [&] {
    // A widget that has just been shown has no size yet, so a click would miss it.
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    const QWidget* const widget = visible(path);
    return widget != nullptr && widget->isEnabled() && !widget->size().isEmpty();
  };
  wait_until(is_clickable, path + " to be clickable");
  QTest::mouseClick(visible(path), Qt::LeftButton);
}

void Driver::paste(const QString& path, const QString& text) {
  QWidget& field = find(path);
  QApplication::clipboard()->setText(text);
  QTest::keyClick(&field, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&field, Qt::Key_V, Qt::ControlModifier);
}

void Driver::enter(const QString& path, const QString& text) {
  paste(path, text);
  QTest::keyClick(&find(path), Qt::Key_Return);
}

void Driver::choose(const QString& path, const QString& item) {
  auto& box = find<QComboBox>(path);
  wait_until([&] { return box.findText(item) >= 0; }, item + " in " + path);
  QTest::keyClick(&box, Qt::Key_Home);
  for (int step = 0; step < box.findText(item); ++step) QTest::keyClick(&box, Qt::Key_Down);
}

void Driver::choose_pause(const QString& item) {
  click("pause_options");
  auto& menu = find<QMenu>("pause_menu");
  QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(menu.findChild<QAction*>(item)).center());
}

void Driver::choose_file(const Path& file) {
  QDialog& dialog = find<QFileDialog>("file_dialog");
  find<QLineEdit>("file_dialog/fileNameEdit").setText(QString::fromStdString(file.string()));
  dialog.accept();
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  wait_until([&] { return window().isActiveWindow(); }, "the window to be active");
  QTest::keyClick(window().windowHandle(), key, modifiers);
}

void Driver::join(const TestProject& project, const QString& button) {
  click("nav_projects");
  paste("invite", QString::fromStdString(project.invite().link()));
  click(button);
  find(card_of(project));
}

QString accessibility_fault(Driver& user) {
  QSet<const QWidget*> reached;
  for (int step = 0; step < 60; ++step) {
    user.press(Qt::Key_Tab);
    reached << QApplication::focusWidget();
  }
  for (QWidget* const widget : user.window().findChildren<QWidget*>()) {
    const auto* const button = qobject_cast<QAbstractButton*>(widget);
    const bool control = widget->focusPolicy() != Qt::NoFocus && widget->focusProxy() == nullptr &&
                         !widget->inherits("QLabel") && !widget->inherits("QScrollArea");
    if (!control || !widget->isVisible() || !widget->isEnabled()) continue;
    const QString called = QString("%1 %2").arg(widget->metaObject()->className(), widget->objectName());
    if (QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
      return called + " has no name";
    // The arrow keys lead from one button of a group to the others.
    const QList<QAbstractButton*> group =
        button != nullptr && button->group() != nullptr ? button->group()->buttons() : QList<QAbstractButton*>();
    if (!reached.contains(widget) &&
        std::ranges::none_of(group, [&](const QWidget* each) { return reached.contains(each); }))
      return called + " is out of reach";
  }
  return reached.size() > 2 ? QString() : "Tab does not move";
}

void inspect(Driver& user, const QString& name) {
  const QString folder = qEnvironmentVariable("LULLWORK_SCREENSHOTS");
  MainWindow& window = user.window();
  const QList<Page*> pages = window.findChildren<Page*>();
  const Page& page = **std::ranges::find_if(pages, &QWidget::isVisible);
  const auto settle = [&](const QSize& size) {
    window.resize(size);
    QTest::qWait(60);
    wait_until([&] { return window.size() == size && page.widget()->width() == page.viewport()->width(); },
               name + " to fit");
  };
  const QSize usual = window.size();
  settle(window.minimumSize());
  for (const QLabel* const label : window.findChildren<QLabel*>()) {
    if (label->isVisible() && label->text().remove(QChar(0x200b)).contains("://"))
      give_up(name + " shows an address: " + label->text());
  }
  for (const auto& [size, word] : {std::pair(window.minimumSize(), "small"), {QSize(1100, 740), "large"}}) {
    if (folder.isEmpty()) break;
    settle(size);
    for (const Theme theme : {Theme::light, Theme::dark}) {
      choose_theme(theme);
      QCoreApplication::sendPostedEvents();
      const QString stem = QString("%1/%2-%3-%4").arg(folder, name, QString::fromStdString(name_of(theme)), word);
      QWidget* const dialog = QApplication::activeModalWidget();
      (dialog != nullptr ? dialog : &window)->grab().save(stem + ".png");
      if (dialog == nullptr && page.widget()->height() > page.viewport()->height())
        page.widget()->grab().save(stem + "-whole.png");
    }
  }
  settle(usual);
}

QString card_of(const TestProject& project) {
  return "project_" + QString::fromStdString(project.invite().project_key.hex());
}

}  // namespace lullwork
