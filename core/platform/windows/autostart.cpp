// This file starts Lullwork at login through the user's Run key in the registry.
#include "core/base/error.h"
#include "core/base/text/translation.h"
#include "core/base/windows/command_line.h"
#include "core/base/windows/registry.h"
#include "core/platform/system_settings.h"

namespace lullwork {
namespace {

constexpr std::string_view entry = "Lullwork";
// Windows silently skips a longer command.
constexpr size_t max_command_letters = 260;

RegistryKey commands() { return {HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Run)"}; }

// Settings and Task Manager switch an entry off by giving its value under this key an odd first byte.
RegistryKey switches() {
  return {HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run)"};
}

}  // namespace

bool starts_at_login() {
  const std::string state = switches().bytes(entry);
  return !commands().text(entry).empty() && (state.empty() || state.front() % 2 == 0);
}

void start_at_login(const Command& command) {
  const std::string line = command_line_of(command);
  if (widened(line).size() > max_command_letters) {
    throw Error(
        translate("platform", "Lullwork cannot start at login, because the names of its folders are too long.").text());
  }
  commands().set_text(entry, line);
  switches().remove(entry);
}

void stop_starting_at_login() {
  commands().remove(entry);
  switches().remove(entry);
}

}  // namespace lullwork
