#include "core/base/process/this_process.h"

#include <fcntl.h>
#include <io.h>
#include <malloc.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "core/base/error.h"
#include "core/base/windows/registry.h"
#include "core/base/windows/stopping.h"

// This header needs windows.h to be included first.
#include <shlobj.h>

namespace lullwork {
namespace {

std::stop_source& signalled() {
  static std::stop_source source;
  return source;
}

BOOL WINAPI on_console_event(DWORD event) {
  // A second console event ends the process.
  if (!signalled().request_stop()) return FALSE;
  // When its console is closed, a process lives only until this handler returns, and a few seconds at most.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

std::stop_token watch_signals() {
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
  Handle event(::CreateEventW(nullptr, TRUE, FALSE, stop_event_of(::GetCurrentProcessId()).c_str()));
  std::thread([asked = std::move(event), source = signalled()]() mutable {
    if (::WaitForSingleObject(asked.get(), INFINITE) == WAIT_OBJECT_0) source.request_stop();
  }).detach();
  return signalled().get_token();
}

// A program with a window starts without streams, and may still be asked for its help or its version.
void borrow_parents_console() {
  if (::GetFileType(::GetStdHandle(STD_OUTPUT_HANDLE)) != FILE_TYPE_UNKNOWN ||
      ::AttachConsole(ATTACH_PARENT_PROCESS) == FALSE)
    return;
  for (FILE* const stream : {stdout, stderr}) std::ignore = std::freopen("CONOUT$", "w", stream);
}

}  // namespace

Path sibling_program(std::string_view name) {
  std::wstring own(32'768, L'\0');
  own.resize(::GetModuleFileNameW(nullptr, own.data(), static_cast<DWORD>(own.size())));
  Path sibling = Path(own).parent_path() / name;
  return sibling.has_extension() ? sibling : sibling += ".exe";
}

// The roaming folder is not used, since the cache is large and two PCs must not share a history.
Path user_data_folder() {
  wchar_t* found = nullptr;
  const HRESULT result = ::SHGetKnownFolderPath(FOLDERID_LocalAppData, 0, nullptr, &found);
  const std::unique_ptr<wchar_t, decltype(&::CoTaskMemFree)> owned(found, &::CoTaskMemFree);
  if (FAILED(result)) fail("Windows names no folder for this user's data. Name one with --home.");
  return Path(found) / "Lullwork";
}

int usable_cores() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  if (::GetProcessAffinityMask(::GetCurrentProcess(), &own, &all) != FALSE && own != 0) return std::popcount(own);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::string host_name() {
  std::array<wchar_t, 256> name{};
  auto size = static_cast<DWORD>(name.size());
  return ::GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size) != FALSE ? narrowed(name.data())
                                                                                    : "localhost";
}

std::string machine_id() {
  return RegistryKey{HKEY_LOCAL_MACHINE, R"(SOFTWARE\Microsoft\Cryptography)"}.text("MachineGuid");
}

void prepare_standard_streams() {
  borrow_parents_console();
  for (FILE* const stream : {stdin, stdout, stderr}) {
    if (const int number = ::_fileno(stream); number >= 0 && ::_isatty(number) == 0) ::_setmode(number, _O_BINARY);
  }
  // The console outlives this process, so its code page is restored at exit.
  static const UINT code_page = ::GetConsoleOutputCP();
  if (code_page == 0) return;
  ::SetConsoleOutputCP(CP_UTF8);
  std::atexit([] {
    std::fflush(stdout);
    ::SetConsoleOutputCP(code_page);
  });
}

bool stderr_is_terminal() {
  HANDLE errors = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return ::GetConsoleMode(errors, &mode) != FALSE &&
         ::SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

// Windows' background mode is not used, since it would also limit the process to 32 MB of memory.
void lower_priority() { ::SetPriorityClass(::GetCurrentProcess(), IDLE_PRIORITY_CLASS); }

// On Windows only C streams have such a limit, and sockets do not.
void allow_many_open_files() { ::_setmaxstdio(2048); }

// Windows' heap has no setting for keeping freed memory.
void keep_free_memory() {}

void give_back_free_memory() { ::_heapmin(); }

std::stop_token stop_on_signal() {
  static const std::stop_token token = watch_signals();
  return token;
}

// No key suspends a process on Windows.
void refuse_suspension(const std::string& /*text*/) {}

void terminate_when_stdin_ends() {
  std::thread([] {
    char ignored = 0;
    for (DWORD got = 0; ::ReadFile(::GetStdHandle(STD_INPUT_HANDLE), &ignored, 1, &got, nullptr) != FALSE && got > 0;) {
    }
    ask_process_to_stop(::GetCurrentProcess());
  }).detach();
}

}  // namespace lullwork
