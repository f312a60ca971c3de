// Single values of the registry. One that is absent or of another type is no error.
#pragma once

#include <optional>

#include "core/base/windows/win32.h"

namespace lullwork {

struct RegistryKey {
  HKEY root;
  std::string path;

  // Both are empty where there is none.
  std::string text(std::string_view name) const;
  std::string bytes(std::string_view name) const;
  std::optional<DWORD> number(std::string_view name) const;

  void set_text(std::string_view name, std::string_view text) const;
  void remove(std::string_view name) const;
};

}  // namespace lullwork
