#include "core/platform/program_names.h"

#include "core/platform/pc_watcher.h"

namespace lullwork {

std::string_view path_basename(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

bool is_windows_program(std::string_view name) { return lower_case(name).ends_with(".exe"); }

std::string normalised_program_name(std::string_view name) {
  // File managers put quotes around a path that they copy.
  name = path_basename(trimmed(name, " \t\r\n\""));
  if (is_windows_program(name)) name.remove_suffix(4);
  return lower_case(name);
}

bool is_same_program(std::string_view typed, std::string_view program) {
  const std::string wanted = normalised_program_name(typed);
  return !wanted.empty() && wanted == normalised_program_name(program);
}

}  // namespace lullwork
