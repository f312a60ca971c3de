#include "app/setup/windows/user_path.h"

#include <ranges>

#include "core/base/error.h"
#include "core/base/windows/win32.h"

namespace lullwork {
namespace {

constexpr const wchar_t* environment_key = L"Environment";

// Variables such as %USERPROFILE% are not expanded.
std::wstring read_user_path(DWORD& type) {
  // No variable can be longer than this.
  std::wstring text(32'768, L'\0');
  auto bytes = static_cast<DWORD>(text.size() * sizeof(wchar_t));
  const LSTATUS status =
      ::RegGetValueW(HKEY_CURRENT_USER, environment_key, L"Path", RRF_RT_REG_SZ | RRF_RT_REG_EXPAND_SZ | RRF_NOEXPAND,
                     &type, text.data(), &bytes);
  if (status == ERROR_FILE_NOT_FOUND) type = REG_EXPAND_SZ;
  if (status != ERROR_FILE_NOT_FOUND && status != ERROR_SUCCESS) fail("Cannot read the PATH: {}.", error_text(status));
  return text.substr(0, text.find(L'\0'));
}

}  // namespace

void set_on_user_path(const Path& folder, bool wanted) {
  DWORD type = 0;
  const std::wstring before = read_user_path(type);
  std::wstring others;
  bool is_listed = false;
  for (const auto part : std::views::split(before, L';')) {
    const std::wstring entry(part.begin(), part.end());
    const bool is_ours = ::lstrcmpiW(entry.c_str(), folder.c_str()) == 0;
    is_listed = is_listed || is_ours;
    if (!is_ours) (others += entry) += L';';
  }
  if (is_listed == wanted) return;
  const std::wstring after = wanted ? others + folder.native() : others.substr(0, others.rfind(L';'));
  const LSTATUS status = ::RegSetKeyValueW(HKEY_CURRENT_USER, environment_key, L"Path", type, after.c_str(),
                                           static_cast<DWORD>((after.size() + 1) * sizeof(wchar_t)));
  if (status != ERROR_SUCCESS) fail("Cannot change the PATH: {}.", error_text(status));
  // Explorer then gives the new PATH to each terminal that it starts.
  ::SendMessageTimeoutW(HWND_BROADCAST, WM_SETTINGCHANGE, 0, reinterpret_cast<LPARAM>(environment_key),
                        SMTO_ABORTIFHUNG, 2000, nullptr);
}

}  // namespace lullwork
