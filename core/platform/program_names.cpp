#include "core/platform/program_names.h"

#include "core/platform/pc_watcher.h"

namespace lullwork {

std::string_view without_folder(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

bool is_windows_program(std::string_view name) { return lower_case(name).ends_with(".exe"); }

std::string comparable_name(std::string_view name) {
  // File managers put quotes around a path that they copy.
  name = without_folder(trimmed(name, " \t\r\n\""));
  if (is_windows_program(name)) name.remove_suffix(4);
  return lower_case(name);
}

bool is_same_program(std::string_view typed, std::string_view program) {
  const std::string wanted = comparable_name(typed);
  return !wanted.empty() && wanted == comparable_name(program);
}

}  // namespace lullwork
