// This file starts Lullwork at login through an XDG autostart entry.
#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/text/translation.h"
#include "core/platform/linux/system_files.h"
#include "core/platform/system_settings.h"

namespace lullwork {
namespace {

Path entry_path() { return user_settings_folder() / "autostart/lullwork.desktop"; }

// Quotes one argument of the Exec key. A desktop first undoes the string escapes, then the % codes and then the
// quoting, so a backslash is doubled twice.
std::string quoted_word(std::string_view word) {
  std::string escaped;
  for (const char letter : word) {
    switch (letter) {
      case '\\':
        escaped += R"(\\\\)";
        break;
      case '"':
      case '`':
      case '$':
        escaped += {'\\', '\\', letter};
        break;
      case '%':
        escaped += "%%";
        break;
      case '\n':
        escaped += "\\n";
        break;
      case '\r':
        escaped += "\\r";
        break;
      case '\t':
        escaped += "\\t";
        break;
      default:
        escaped += letter;
    }
  }
  // A desktop silently skips an entry that is not UTF-8.
  if (printable(escaped) != escaped) {
    throw Error(translate("platform", "Lullwork cannot start at login, because {} is not plain text. Rename it.")
                    .with(printable(word)));
  }
  return '"' + escaped + '"';
}

std::string exec_line(const Command& command) {
  const std::string program = command.program.string();
  std::vector<std::string> words;
  if (!command.environment.empty()) words.emplace_back("env");
  for (const auto& [name, value] : command.environment) words.push_back(quoted_word(formatted("{}={}", name, value)));
  // The format forbids = in the program's path, and GNOME looks for the program before it turns %% into %.
  if (program.find_first_of("=%") != std::string::npos) {
    words.insert(words.end(), {"sh", "-c", quoted_word("exec \"$@\""), "sh"});
  }
  words.push_back(quoted_word(program));
  for (const std::string& argument : command.arguments) words.push_back(quoted_word(argument));
  return joined(words, " ");
}

}  // namespace

bool starts_at_login() {
  // The desktop's own settings switch an entry off with these keys.
  auto entry = read_ini_group(entry_path(), "Desktop Entry");
  return entry.contains("Exec") && entry["Hidden"] != "true" && entry["X-GNOME-Autostart-enabled"] != "false";
}

void start_at_login(const Command& command) {
  const std::string entry = formatted(
      "[Desktop Entry]\nType=Application\nName=Lullwork\nIcon=lullwork\nExec={}\nTerminal=false\n", exec_line(command));
  make_folder(entry_path().parent_path());
  write_file_durably(entry_path(), entry);
}

void stop_starting_at_login() {
  std::error_code error;
  std::filesystem::remove(entry_path(), error);
  if (error) fail("Cannot delete {}: {}.", entry_path().string(), error.message());
}

}  // namespace lullwork
