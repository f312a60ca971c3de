#include "core/platform/linux/processes.h"

#include <dirent.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "core/base/text/text.h"
#include "core/platform/linux/system_files.h"
#include "core/platform/pc_watcher.h"
#include "core/platform/program_names.h"

namespace lullwork {
namespace {

constexpr size_t max_comm_bytes = 15;
// The kernel truncates the names of both trainers to this same text.
constexpr std::string_view trainer_comm = std::string_view("lullwork-trainer").substr(0, max_comm_bytes);
constexpr unsigned kernel_thread_flag = 0x00200000;

std::string proc_file(int64_t id, const char* name) { return "/proc/" + std::to_string(id) + "/" + name; }

std::vector<std::string> read_arguments(int64_t id) {
  const std::string line = read_file_head(proc_file(id, "cmdline"));
  std::vector<std::string> arguments;
  for (size_t i = 0; i < line.size(); i += arguments.back().size() + 1) arguments.emplace_back(line.c_str() + i);
  return arguments;
}

std::string executable_name(int64_t id) {
  // The kernel adds this suffix when the file has been replaced, as happens in an update.
  constexpr std::string_view suffix = " (deleted)";
  std::string name(path_basename(link_target(proc_file(id, "exe"))));
  if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  return name;
}

std::string best_name(const ProcessInfo& process, const std::string& executable) {
  const std::vector<std::string>& arguments = process.arguments;
  // Wine shows the Windows path in place of its own.
  if (!arguments.empty() && is_windows_program(arguments[0])) return std::string(path_basename(arguments[0]));
  // The kernel's name is the truncated name of the file that was started. For a script, that file is an argument after
  // the interpreter.
  for (size_t i = 0; i < std::min<size_t>(arguments.size(), 3); ++i) {
    const std::string_view name = path_basename(arguments[i]);
    if (name.substr(0, max_comm_bytes) == process.comm) return std::string(name);
  }
  // Many games call their first thread something like "MainThread".
  return executable.empty() ? process.comm : executable;
}

}  // namespace

// The kernel's name is all that is left of a trainer that is being killed, and the trainer still holds the GPU then.
bool ProcessInfo::is_trainer() const { return comm == trainer_comm; }

ProcessInfo read_process(int64_t id) {
  const std::string status = read_file_head(proc_file(id, "stat"));
  const size_t name_start = status.find('(') + 1;
  const size_t name_end = status.rfind(')');
  if (name_start == 0 || name_end == std::string::npos) return {};
  // The name is followed by the state, five other fields, the flags, ten other fields, and the number of threads.
  std::istringstream fields(status.substr(name_end + 1));
  fields.imbue(std::locale::classic());
  const auto skip = [&](int count) -> std::istream& {
    for (std::string ignored; count > 0; --count) fields >> ignored;
    return fields;
  };
  char state = 'Z';
  unsigned flags = 0;
  int threads = 0;
  fields >> state;
  skip(5) >> flags;
  skip(10) >> threads;
  ProcessInfo process{.running = (state != 'Z' && state != 'X') || threads > 1,
                      .is_kernel_thread = (flags & kernel_thread_flag) != 0,
                      .comm = status.substr(name_start, name_end - name_start)};
  if (process.is_kernel_thread) return process;

  process.arguments = read_arguments(id);
  const std::string executable = executable_name(id);
  const std::string name = best_name(process, executable);
  process.program = printable(name);
  process.names = {normalised_program_name(name), normalised_program_name(executable),
                   normalised_program_name(process.comm)};
  if (!process.arguments.empty()) process.names.push_back(normalised_program_name(process.arguments[0]));
  return process;
}

std::string read_comm(int64_t id) {
  std::string name = read_file_head(proc_file(id, "comm"));
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

std::vector<ProcessEntry> list_processes() {
  std::vector<ProcessEntry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir("/proc"), &::closedir);
  if (!folder) return entries;
  while (const dirent* const entry = ::readdir(folder.get())) {
    if (const int64_t id = std::strtoll(entry->d_name, nullptr, 10); id > 0) entries.push_back({id, entry->d_ino});
  }
  return entries;
}

std::vector<std::string> running_programs() {
  std::vector<std::string> names;
  for (const ProcessEntry& entry : list_processes()) {
    ProcessInfo process = read_process(entry.id);
    if (process.running && !process.is_kernel_thread) names.push_back(std::move(process.program));
  }
  return names;
}

std::vector<int64_t> running_trainers() {
  std::vector<int64_t> ids;
  for (const ProcessEntry& entry : list_processes()) {
    if (read_comm(entry.id) == trainer_comm) ids.push_back(entry.id);
  }
  return ids;
}

}  // namespace lullwork
