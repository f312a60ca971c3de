#include "tests/ui/display.h"

#include <QApplication>
#include <QTest>

#include "tests/support/test_desktop.h"

namespace lullwork {

void require_display() { REQUIRE_VIRTUAL_DISPLAY(); }

int run_on_display(const std::function<std::unique_ptr<QObject>()>& make_test, int argc, char** argv) {
  const ScratchFolder user;
  std::filesystem::permissions(user.path(), std::filesystem::perms::owner_all);
  std::vector<Environment> parts = {{{"XDG_CONFIG_HOME", user.path() / "config"},
                                     {"XDG_RUNTIME_DIR", user.path()},
                                     {"XDG_CURRENT_DESKTOP", "GNOME"},
                                     {"LC_ALL", "C.UTF-8"},
                                     {"QT_XCB_GL_INTEGRATION", "none"}}};
  // If these programs are missing, each test's initTestCase() reports that.
  std::optional<VirtualDisplay> display;
  std::optional<PrivateBus> bus;
  if (missing_program({"Xvfb", "openbox", "xdotool"}).empty()) {
    display.emplace("1400x900");
    parts.insert(parts.end(), {display->environment(), bus.emplace().environment()});
  }
  const ScopedEnvironment environment(desktop_environment(parts));
  const QApplication application(argc, argv);
  return QTest::qExec(make_test().get(), argc, argv);
}

}  // namespace lullwork
