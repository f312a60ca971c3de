// This file starts Lullwork at login through the user's Run key in the registry.
#include "core/base/error.h"
#include "core/base/text/translation.h"
#include "core/base/windows/command_line.h"
#include "core/base/windows/registry.h"
#include "core/platform/system_settings.h"

namespace lullwork {
namespace {

constexpr std::string_view autostart_value_name = "Lullwork";
// Windows silently skips a longer command.
constexpr size_t max_command_length = 260;

RegistryKey run_key() { return {HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Run)"}; }

// Settings and Task Manager switch an entry off by giving its value under this key an odd first byte.
RegistryKey startup_approved_key() {
  return {HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run)"};
}

}  // namespace

bool starts_at_login() {
  const std::string state = startup_approved_key().bytes(autostart_value_name);
  return !run_key().text(autostart_value_name).empty() && (state.empty() || state.front() % 2 == 0);
}

void start_at_login(const Command& command) {
  const std::string line = command_line_of(command);
  if (widened(line).size() > max_command_length) {
    throw Error(
        translate("platform", "Lullwork cannot start at login, because the names of its folders are too long.").text());
  }
  run_key().set_text(autostart_value_name, line);
  startup_approved_key().remove(autostart_value_name);
}

void stop_starting_at_login() {
  run_key().remove(autostart_value_name);
  startup_approved_key().remove(autostart_value_name);
}

}  // namespace lullwork
