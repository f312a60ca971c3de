// A RegistryKey reads and writes single values in the registry. A value that is absent or of another type is not an
// error.
#pragma once

#include <optional>

#include "core/base/windows/win32.h"

namespace lullwork {

struct RegistryKey {
  HKEY root;
  std::string path;

  // These two return an empty string if there is no such value.
  std::string text(std::string_view name) const;
  std::string bytes(std::string_view name) const;
  std::optional<DWORD> number(std::string_view name) const;

  void set_text(std::string_view name, std::string_view text) const;
  void remove(std::string_view name) const;
};

}  // namespace lullwork
