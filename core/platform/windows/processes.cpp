#include "core/platform/windows/processes.h"

#include "core/base/text/text.h"
#include "core/base/windows/win32.h"
#include "core/platform/pc_watcher.h"

// This header must follow windows.h.
#include <tlhelp32.h>

namespace lullwork {

ProcessNames list_processes() {
  ProcessNames names;
  const Handle list(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = ::Process32FirstW(list.get(), &entry); more != FALSE; more = ::Process32NextW(list.get(), &entry))
    names[entry.th32ProcessID] = printable(narrowed(entry.szExeFile));
  return names;
}

std::vector<std::string> running_programs() {
  std::vector<std::string> names;
  for (const auto& [id, name] : list_processes()) names.push_back(name);
  return names;
}

bool is_ours(int64_t id, const std::string& name) {
  return id == int64_t{::GetCurrentProcessId()} || is_same_program("lullwork-trainer", name) ||
         is_same_program("lullwork-trainer-vulkan", name);
}

}  // namespace lullwork
