#include "core/base/process/child_process.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/entropy.h"
#include "core/base/windows/command_line.h"
#include "core/base/windows/stopping.h"

namespace lullwork {
namespace {

constexpr DWORD pipe_bytes = 1 << 16;
// This is PROC_THREAD_ATTRIBUTE_JOB_LIST, which older headers lack.
constexpr DWORD_PTR job_list_attribute = 0x2000D;

DWORD milliseconds(double seconds) { return static_cast<DWORD>(std::ceil(std::clamp(seconds, 0.0, 1e6) * 1000)); }

// These become the child's standard streams.
struct Streams {
  Handle input;
  Handle output;
  Handle errors;
};

Handle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), handle, ::GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

// Windows ignores the letter case of variables' names, and wants the names sorted.
std::wstring environment_with(const std::map<std::string, std::string>& additions) {
  const auto key_of = [](std::wstring name) {
    ::CharUpperW(name.data());
    return name;
  };
  std::map<std::wstring, std::wstring> entries;
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> own(::GetEnvironmentStringsW(),
                                                                           &::FreeEnvironmentStringsW);
  for (std::wstring_view entry = own.get(); !entry.empty(); entry = entry.data() + entry.size() + 1)
    entries[key_of(std::wstring(entry.substr(0, entry.find(L'=', 1))))] = entry;
  for (const auto& [name, value] : additions) entries[key_of(widened(name))] = widened(formatted("{}={}", name, value));
  std::wstring block;
  for (const auto& [key, entry] : entries) (block += entry) += L'\0';
  return block;
}

// Windows ends every process in the job when the job's last handle is closed, which happens however this process ends.
Handle new_job() {
  Handle job(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  const BOOL limited = ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return limited == FALSE ? Handle() : std::move(job);
}

// The child is in the job from its first moment, and inherits its streams and no other handle.
Handle spawn(const Command& command, const Streams& streams, HANDLE job) {
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW start{{.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams.input.get(),
                        .hStdOutput = streams.output.get(),
                        .hStdError = streams.errors.get()},
                       reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  if (::InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &size) == FALSE)
    fail_to("start", command.program);
  const std::shared_ptr<void> deleting(nullptr, [&](void*) { ::DeleteProcThreadAttributeList(start.lpAttributeList); });
  const auto add = [&](DWORD_PTR attribute, auto& handles) {
    if (::UpdateProcThreadAttribute(start.lpAttributeList, 0, attribute, &handles, sizeof handles, nullptr, nullptr) ==
        FALSE)
      fail_to("start", command.program);
  };
  std::array inherited = {streams.input.get(), streams.output.get(), streams.errors.get()};
  std::array jobs = {job};
  add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);
  add(job_list_attribute, jobs);

  // The child gets a process group of its own, so Ctrl-C reaches only the parent. If the parent has no console to
  // share, the child must be kept from opening one.
  const DWORD console = ::GetConsoleCP() != 0 ? CREATE_NEW_PROCESS_GROUP : CREATE_NO_WINDOW;
  std::wstring line = widened(command_line_of(command));
  std::wstring environment = environment_with(command.environment);
  PROCESS_INFORMATION made{};
  if (::CreateProcessW(command.program.c_str(), line.data(), nullptr, nullptr, TRUE,
                       console | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT, environment.data(), nullptr,
                       &start.StartupInfo, &made) == FALSE)
    fail_to("start", command.program);
  const Handle thread(made.hThread);
  return Handle(made.hProcess);
}

}  // namespace

struct ChildProcess::Handles {
  Handle job = new_job();
  Handle arrived{::CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  Handle to_child;
  Handle from_child;
  Handle process;
};

ChildProcess::ChildProcess(const Command& command) : handles_(std::make_shared<Handles>()) {
  // Only a pipe with a name can be read with a time limit.
  const std::wstring name = widened(formatted(R"(\\.\pipe\lullwork-{:016x})", fresh_random_number()));
  handles_->from_child = Handle(
      ::CreateNamedPipeW(name.c_str(), PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                         PIPE_REJECT_REMOTE_CLIENTS, 1, 0, pipe_bytes, 0, nullptr));
  const Handle output(
      ::CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!handles_->job.valid() || !handles_->from_child.valid() || !output.valid() ||
      ::CreatePipe(&reading, &writing, nullptr, pipe_bytes) == FALSE)
    fail_to("start", command.program);
  handles_->to_child = Handle(writing);
  Streams streams{inheritable(Handle(reading).get()), inheritable(output.get()),
                  inheritable(command.read_stderr_too ? output.get() : ::GetStdHandle(STD_ERROR_HANDLE))};
  if (!streams.errors.valid()) streams.errors = inheritable(open_shared(L"NUL", GENERIC_WRITE).get());
  handles_->process = spawn(command, streams, handles_->job.get());
  id_ = ::GetProcessId(handles_->process.get());
}

ChildProcess::~ChildProcess() {
  kill();
  ::WaitForSingleObject(handles_->process.get(), INFINITE);
}

bool ChildProcess::write_line(std::string line) const {
  line += '\n';
  DWORD written = 0;
  return ::WriteFile(handles_->to_child.get(), line.data(), static_cast<DWORD>(line.size()), &written, nullptr) !=
         FALSE;
}

bool ChildProcess::receive(double timeout_seconds) {
  HANDLE pipe = handles_->from_child.get();
  std::array<char, 16384> buffer{};
  OVERLAPPED request{};
  request.hEvent = handles_->arrived.get();
  if (::ReadFile(pipe, buffer.data(), static_cast<DWORD>(buffer.size()), nullptr, &request) == FALSE) {
    output_ended_ = ::GetLastError() != ERROR_IO_PENDING;
    if (output_ended_) return true;
    if (::WaitForSingleObject(request.hEvent, milliseconds(timeout_seconds)) != WAIT_OBJECT_0)
      ::CancelIoEx(pipe, &request);
  }
  // Bytes may have come just before the request was cancelled.
  DWORD received = 0;
  if (::GetOverlappedResult(pipe, &request, &received, TRUE) == FALSE) {
    output_ended_ = ::GetLastError() != ERROR_OPERATION_ABORTED;
    return output_ended_;
  }
  unread_.append(buffer.data(), received);
  return true;
}

void ChildProcess::ask_to_stop() const { ask_process_to_stop(handles_->process.get()); }

void ChildProcess::kill() const { ::TerminateProcess(handles_->process.get(), killed_status); }

bool was_killed(int exit_status) {
  // DBG_TERMINATE_PROCESS is the status that a shutdown gives.
  constexpr std::array<DWORD, 4> statuses = {killed_status, terminated_status, STATUS_CONTROL_C_EXIT,
                                             DBG_TERMINATE_PROCESS};
  return std::ranges::count(statuses, static_cast<DWORD>(exit_status)) > 0;
}

std::optional<int> ChildProcess::wait(double timeout_seconds) {
  DWORD status = 0;
  if (::WaitForSingleObject(handles_->process.get(), milliseconds(timeout_seconds)) == WAIT_OBJECT_0 &&
      ::GetExitCodeProcess(handles_->process.get(), &status) != FALSE)
    exit_status_ = static_cast<int>(status);
  return exit_status_;
}

}  // namespace lullwork
