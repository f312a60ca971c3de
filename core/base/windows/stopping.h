// Windows has no signals, so a named event stands in for SIGTERM.
#pragma once

#include "core/base/text/text.h"
#include "core/base/windows/win32.h"

namespace lullwork {

// These are the exit statuses that SIGKILL and SIGTERM give on POSIX.
constexpr UINT killed_status = 137;
constexpr UINT terminated_status = 143;

// A process that cleans up before it ends waits for an event of this name.
inline std::wstring stop_event_of(int64_t process) { return widened(formatted("Local\\lullwork-stop-{}", process)); }

inline void ask_process_to_stop(HANDLE process) {
  const Handle event(::OpenEventW(EVENT_MODIFY_STATE, FALSE, stop_event_of(::GetProcessId(process)).c_str()));
  if (!event.valid() || ::SetEvent(event.get()) == FALSE) ::TerminateProcess(process, terminated_status);
}

}  // namespace lullwork
