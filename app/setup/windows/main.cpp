// lullwork-setup-helper does for the installer what its script cannot do safely. Its arguments are an action and the
// folder of the programs.
#include <string>
#include <vector>

#include "app/setup/windows/running_app.h"
#include "app/setup/windows/user_path.h"

namespace lullwork {
namespace {

// installers/windows/lullwork.nsi knows these exit statuses.
constexpr int closed_a_visible_app = 10;
constexpr int closed_a_hidden_app = 11;

int run_action(const std::vector<std::string>& words) {
  const std::string& action = words.at(0);
  const Path folder = words.at(1);
  if (action == "add-to-path" || action == "remove-from-path") {
    set_on_user_path(folder, action == "add-to-path");
    return 0;
  }
  if (action != "close") return 2;
  const ClosedApp closed = close_running_app(folder);
  if (closed == ClosedApp::none) return 0;
  return closed == ClosedApp::visible ? closed_a_visible_app : closed_a_hidden_app;
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    return lullwork::run_action({argv + 1, argv + argc});
  } catch (const std::exception&) {
    return 1;
  }
}
