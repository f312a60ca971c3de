#include "core/platform/linux/system_files.h"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <fstream>

#include "core/base/error.h"
#include "core/base/posix/descriptor.h"
#include "core/platform/program_names.h"

namespace lullwork {

std::string read_file_head(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return "";
  std::array<char, 4096> buffer;
  const ssize_t size = ::read(file.get(), buffer.data(), buffer.size());
  return size > 0 ? std::string(buffer.data(), size) : "";
}

std::string read_trimmed(const Path& path) { return std::string(trimmed(read_file_head(path.string()))); }

std::optional<int64_t> leading_number(std::string_view text) {
  int64_t number = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number && number >= 0 ? std::optional(number) : std::nullopt;
}

std::string link_target(const std::string& path) {
  std::array<char, 4096> buffer;
  const ssize_t size = ::readlink(path.c_str(), buffer.data(), buffer.size());
  return size > 0 ? std::string(buffer.data(), size) : "";
}

std::vector<Path> folder_entries(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::map<std::string, std::string> read_ini_group(const Path& path, std::string_view group) {
  std::map<std::string, std::string> values;
  std::ifstream file(path);
  bool inside = false;
  for (std::string whole_line; std::getline(file, whole_line);) {
    const std::string_view line = trimmed(whole_line);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      inside = line.starts_with(formatted("[{}]", group));
    } else if (inside && equals != std::string_view::npos) {
      // KDE appends flags to a key, as in key[$e].
      values[std::string(trimmed(line.substr(0, std::min(equals, line.find("[$")))))] =
          trimmed(line.substr(equals + 1));
    }
  }
  return values;
}

Path user_settings_folder() {
  Path named = environment_variable("XDG_CONFIG_HOME");
  if (named.is_absolute()) return named;
  const Path home = environment_variable("HOME");
  if (home.empty()) fail("HOME is not set, so the desktop's settings cannot be found.");
  return home / ".config";
}

}  // namespace lullwork
