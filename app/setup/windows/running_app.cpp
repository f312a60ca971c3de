#include "app/setup/windows/running_app.h"

#include <algorithm>

#include "core/base/windows/stopping.h"

// This header must follow windows.h.
#include <tlhelp32.h>

namespace lullwork {
namespace {

// The app hands its units back before it quits, which takes a few seconds if a server does not answer.
constexpr DWORD patience_ms = 30'000;

bool runs_file(HANDLE process, const Path& program) {
  std::wstring file(32'768, L'\0');
  auto length = static_cast<DWORD>(file.size());
  std::error_code unreadable;
  return ::QueryFullProcessImageNameW(process, 0, file.data(), &length) != FALSE &&
         std::filesystem::equivalent(file.substr(0, length), program, unreadable);
}

bool shows_a_window(DWORD process) {
  for (HWND window = nullptr; (window = ::FindWindowExW(nullptr, window, nullptr, L"Lullwork")) != nullptr;) {
    DWORD owner = 0;
    ::GetWindowThreadProcessId(window, &owner);
    if (owner == process && ::IsWindowVisible(window) != FALSE) return true;
  }
  return false;
}

}  // namespace

ClosedApp close_running_app(const Path& folder) {
  const Path program = folder / "lullwork-desktop.exe";
  ClosedApp closed = ClosedApp::none;
  const Handle list(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = ::Process32FirstW(list.get(), &entry); more != FALSE; more = ::Process32NextW(list.get(), &entry)) {
    if (program.filename() != entry.szExeFile) continue;
    const Handle process(
        ::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_TERMINATE | SYNCHRONIZE, FALSE, entry.th32ProcessID));
    if (!process.valid() || !runs_file(process.get(), program)) continue;
    closed = std::max(closed, shows_a_window(entry.th32ProcessID) ? ClosedApp::visible : ClosedApp::hidden);
    ask_process_to_stop(process.get());
    if (::WaitForSingleObject(process.get(), patience_ms) == WAIT_OBJECT_0) continue;
    ::TerminateProcess(process.get(), killed_status);
    ::WaitForSingleObject(process.get(), patience_ms);
  }
  return closed;
}

}  // namespace lullwork
