// On Windows, secrets are encrypted with DPAPI, whose key is derived from the user's login.
#include "core/base/user_secret.h"

#include "core/base/error.h"
#include "core/base/windows/win32.h"

// This header needs windows.h to be included first.
#include <wincrypt.h>

namespace lullwork {
namespace {

DATA_BLOB blob_over(std::string& bytes) {
  return {static_cast<DWORD>(bytes.size()), reinterpret_cast<BYTE*>(bytes.data())};
}

std::string taken_from(const DATA_BLOB& blob) {
  const LocalMemory<BYTE> owned(blob.pbData);
  std::string bytes(reinterpret_cast<const char*>(blob.pbData), blob.cbData);
  SecureZeroMemory(blob.pbData, blob.cbData);
  return bytes;
}

}  // namespace

std::optional<std::string> protect_for_user(std::string_view secret) {
  std::string copy(secret);
  DATA_BLOB given = blob_over(copy);
  DATA_BLOB made{};
  if (::CryptProtectData(&given, L"Lullwork", nullptr, nullptr, nullptr, CRYPTPROTECT_UI_FORBIDDEN, &made) == FALSE)
    fail("Windows could not encrypt the key: {}.", error_text());
  return taken_from(made);
}

std::optional<std::string> unprotect_for_user(std::string_view protected_bytes) {
  std::string copy(protected_bytes);
  DATA_BLOB given = blob_over(copy);
  DATA_BLOB made{};
  if (::CryptUnprotectData(&given, nullptr, nullptr, nullptr, nullptr, CRYPTPROTECT_UI_FORBIDDEN, &made) == FALSE)
    return std::nullopt;
  return taken_from(made);
}

}  // namespace lullwork
