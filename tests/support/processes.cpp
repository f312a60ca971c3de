#include "tests/support/processes.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/base/error.h"

namespace lullwork {
namespace {

std::string stat_word(int64_t process, int field) {
  const std::string stat = process_file(process, "stat");
  // The name, which is field 2, may hold spaces.
  std::istringstream words(stat.substr(stat.rfind(')') + 1));
  std::string word;
  for (int i = 3; i <= field; ++i) words >> word;
  return word;
}

}  // namespace

std::vector<int64_t> children_of(int64_t parent) {
  std::vector<int64_t> children;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator("/proc")) {
    const int64_t process = std::strtol(folder.filename().c_str(), nullptr, 10);
    if (process > 0 && process_stat(process, 4) == parent && !has_ended(process)) children.push_back(process);
  }
  return children;
}

std::vector<int64_t> trainers_of(int64_t parent) {
  std::vector<int64_t> trainers = children_of(parent);
  std::erase_if(trainers,
                [](int64_t child) { return process_file(child, "cmdline").find("--background") == std::string::npos; });
  return trainers;
}

bool has_ended(int64_t process) {
  const std::string state = stat_word(process, 3);
  // The first thread can be a zombie while others still hold the memory.
  return state.empty() || (state == "Z" && process_stat(process, 20) <= 1);
}

std::string process_file(int64_t process, const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(formatted("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

int64_t process_figure(int64_t process, const std::string& name, const std::string& label) {
  const std::string text = "\n" + process_file(process, name);
  const size_t start = text.find("\n" + label + ":");
  if (start == std::string::npos) fail("Process {} has no {} in its {}.", process, label, name);
  return std::stoll(text.substr(start + label.size() + 2));
}

int64_t process_stat(int64_t process, int field) { return std::strtol(stat_word(process, field).c_str(), nullptr, 10); }

}  // namespace lullwork
