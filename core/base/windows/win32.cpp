#include "core/base/windows/win32.h"

#include <array>

#include "core/base/error.h"

namespace lullwork {

std::wstring widened(std::string_view text) {
  // UTF-16 never has more units than UTF-8 has bytes.
  std::wstring wide(text.size(), L'\0');
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(),
                                    static_cast<int>(wide.size())));
  return wide;
}

std::string narrowed(std::wstring_view text) {
  std::string narrow(3 * text.size(), '\0');
  narrow.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), narrow.data(),
                                      static_cast<int>(narrow.size()), nullptr, nullptr));
  return narrow;
}

std::string error_text(DWORD code) {
  std::array<wchar_t, 512> buffer{};
  const DWORD length = ::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0,
                                        buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
  if (length == 0) return formatted("Windows error {}", code);
  return std::string(trimmed(narrowed({buffer.data(), length}), " .\r\n"));
}

void fail_to(std::string_view verb, const Path& path) {
  const std::string cause = error_text();
  fail("Cannot {} {}: {}.", verb, path.string(), cause);
}

Handle open_shared(const Path& path, DWORD access, DWORD creation, DWORD flags) {
  return Handle(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              creation, flags, nullptr));
}

}  // namespace lullwork
