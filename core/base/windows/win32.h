// This header wraps the Win32 API with owners for its handles, and converts its text to and from UTF-8.
#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/base/files/files.h"

namespace lullwork {

class Handle {
 public:
  // Some functions fail with null, and some with INVALID_HANDLE_VALUE.
  explicit Handle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}

  bool valid() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_.get(); }
  // Gives up the handle as an integer, for classes whose headers must not name Windows' types.
  intptr_t release() { return reinterpret_cast<intptr_t>(handle_.release()); }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): release() made the number.
  static Handle adopt(intptr_t released) { return Handle(reinterpret_cast<HANDLE>(released)); }

 private:
  struct Close {
    void operator()(HANDLE handle) const { ::CloseHandle(handle); }
  };
  std::unique_ptr<void, Close> handle_;
};

// LocalMemory owns memory that Windows has allocated for its caller.
struct FreeLocal {
  void operator()(void* memory) const { ::LocalFree(memory); }
};
template <class Object>
using LocalMemory = std::unique_ptr<Object, FreeLocal>;

std::wstring widened(std::string_view text);
std::string narrowed(std::wstring_view text);

// Returns the error's description in the user's language, without a full stop.
std::string error_text(DWORD code = ::GetLastError());
// Throws an Error that gives the cause of the last Win32 call's failure.
[[noreturn]] void fail_to(std::string_view verb, const Path& path);

// Opens a file that other processes may go on reading, writing, renaming and deleting.
Handle open_shared(const Path& path, DWORD access, DWORD creation = OPEN_EXISTING, DWORD flags = FILE_ATTRIBUTE_NORMAL);

}  // namespace lullwork
