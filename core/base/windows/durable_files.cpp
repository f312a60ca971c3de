#include "core/base/files/durable_files.h"

#include "core/base/clock.h"
#include "core/base/windows/win32.h"

// This header needs windows.h to be included first.
#include <sddl.h>

namespace lullwork {
namespace {
namespace fs = std::filesystem;

// A virus scanner, an indexer or one of our own readers may hold a file for a moment, so operations are retried.
constexpr double retry_seconds = 2;

// Grants access to the file's owner and the system, and inherits nothing from the folder.
LocalMemory<void> only_this_user(const Path& path) {
  PSECURITY_DESCRIPTOR rights = nullptr;
  if (::ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;FA;;;OW)(A;;FA;;;SY)", SDDL_REVISION_1, &rights,
                                                             nullptr) == FALSE)
    fail_to("write", path);
  return LocalMemory<void>(rights);
}

void write_new(const Path& partial, const Path& path, std::string_view bytes, Readers readers) {
  // The rights are set at creation, so that a secret is not readable even for a moment.
  const LocalMemory<void> rights = readers == Readers::only_this_user ? only_this_user(path) : nullptr;
  SECURITY_ATTRIBUTES security{sizeof security, rights.get(), FALSE};
  const Handle file(
      ::CreateFileW(partial.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!file.valid()) fail_to("write", path);
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto size = static_cast<DWORD>(bytes.substr(0, 1 << 30).size());
    if (::WriteFile(file.get(), bytes.data(), size, &written, nullptr) == FALSE) fail_to("write", path);
  }
}

template <class Attempt>
bool retry_while_in_use(const Attempt& attempt) {
  for (const Stopwatch waited; !attempt(); sleep_for(0.01)) {
    const DWORD cause = ::GetLastError();
    const bool is_transient = cause == ERROR_SHARING_VIOLATION || cause == ERROR_ACCESS_DENIED;
    if (is_transient && waited.seconds() < retry_seconds) continue;
    ::SetLastError(cause);
    return false;
  }
  return true;
}

// Not every kind of disk can sync a folder, and NTFS has then written the name through already.
void sync_folder(const Path& folder) {
  const Handle opened = open_shared(folder, GENERIC_WRITE, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (opened.valid()) ::FlushFileBuffers(opened.get());
}

// The locked byte lies far past the end, since a locked byte cannot be read, and a copy of the folder would then fail.
bool try_lock(const Handle& file, DWORD mode) {
  OVERLAPPED place{};
  place.OffsetHigh = 1;
  return ::LockFileEx(file.get(), mode | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) != FALSE;
}

}  // namespace

void write_file_durably(const Path& path, std::string_view bytes, Readers readers) {
  const Path partial = unused_name(fs::absolute(path).parent_path(), ".partial-");
  try {
    write_new(partial, path, bytes, readers);
    move_durably(partial, path);
  } catch (const Error&) {
    ::DeleteFileW(partial.c_str());
    throw;
  }
}

void move_durably(const Path& from, const Path& to) {
  const bool is_folder = fs::is_directory(from);
  if (is_folder) {
    sync_folder(from);
    // Windows cannot move a folder over another. This call removes the target only if it is empty.
    ::RemoveDirectoryW(to.c_str());
  } else {
    sync_file(from);
  }
  const DWORD flags = MOVEFILE_WRITE_THROUGH | (is_folder ? 0 : MOVEFILE_REPLACE_EXISTING);
  if (!retry_while_in_use([&] { return ::MoveFileExW(from.c_str(), to.c_str(), flags) != FALSE; }))
    fail_to("create", to);
  sync_folder_of(to);
}

void sync_file(const Path& file) {
  Handle opened;
  const auto open = [&] { return (opened = open_shared(file, GENERIC_WRITE)).valid(); };
  if (!retry_while_in_use(open) || ::FlushFileBuffers(opened.get()) == FALSE) fail_to("sync", file);
}

void sync_folder_of(const Path& file) { sync_folder(fs::absolute(file).parent_path()); }

FolderLock::FolderLock(const Path& folder) {
  const Path path = folder / "lock";
  Handle file = open_shared(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
  if (!file.valid()) fail_to("write", path);
  for (int attempt = 1; !try_lock(file, LOCKFILE_EXCLUSIVE_LOCK); ++attempt) {
    if (::GetLastError() != ERROR_LOCK_VIOLATION) fail_to("lock", path);
    // Another process that only asks is_held() has a shared lock for a moment.
    if (attempt == 1000 || is_held(folder)) throw FolderInUse(folder);
    ::Sleep(1);
  }
  handle_ = file.release();
}

bool FolderLock::is_held(const Path& folder) {
  const Handle file = open_shared(folder / "lock", GENERIC_READ, OPEN_EXISTING);
  return file.valid() && !try_lock(file, 0);
}

FolderLock::~FolderLock() { Handle::adopt(handle_); }

}  // namespace lullwork
