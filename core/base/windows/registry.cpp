#include "core/base/windows/registry.h"

#include <array>

#include "core/base/error.h"

namespace lullwork {
namespace {

template <class Value>
std::optional<DWORD> read_into(Value& value, const RegistryKey& key, std::string_view name, DWORD type) {
  DWORD size = sizeof value;
  const LSTATUS status =
      ::RegGetValueW(key.root, widened(key.path).c_str(), widened(name).c_str(), type, nullptr, &value, &size);
  return status == ERROR_SUCCESS ? std::optional(size) : std::nullopt;
}

void require_changed(LSTATUS status, const RegistryKey& key) {
  if (status != ERROR_SUCCESS) fail("Cannot change {} in the registry: {}.", key.path, error_text(status));
}

}  // namespace

std::string RegistryKey::text(std::string_view name) const {
  std::array<wchar_t, 2048> buffer{};
  return read_into(buffer, *this, name, RRF_RT_REG_SZ) ? narrowed(buffer.data()) : "";
}

std::string RegistryKey::bytes(std::string_view name) const {
  std::array<char, 2048> buffer{};
  return {buffer.data(), read_into(buffer, *this, name, RRF_RT_REG_BINARY).value_or(0)};
}

std::optional<DWORD> RegistryKey::number(std::string_view name) const {
  DWORD value = 0;
  return read_into(value, *this, name, RRF_RT_REG_DWORD) ? std::optional(value) : std::nullopt;
}

void RegistryKey::set_text(std::string_view name, std::string_view text) const {
  const std::wstring wide = widened(text);
  const auto size = static_cast<DWORD>((wide.size() + 1) * sizeof(wchar_t));
  require_changed(::RegSetKeyValueW(root, widened(path).c_str(), widened(name).c_str(), REG_SZ, wide.c_str(), size),
                  *this);
}

void RegistryKey::remove(std::string_view name) const {
  const LSTATUS status = ::RegDeleteKeyValueW(root, widened(path).c_str(), widened(name).c_str());
  if (status != ERROR_FILE_NOT_FOUND) require_changed(status, *this);
}

}  // namespace lullwork
