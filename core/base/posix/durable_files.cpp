#include "core/base/files/durable_files.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "core/base/error.h"
#include "core/base/posix/descriptor.h"

namespace lullwork {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const Path& path) {
  const char* const cause = std::strerror(errno);
  fail("Cannot {} {}: {}.", verb, path.string(), cause);
}

Path folder_of(const Path& path) { return std::filesystem::absolute(path).parent_path(); }

}  // namespace

void write_file_durably(const Path& path, std::string_view bytes, Readers readers) {
  const Path partial = unused_name(folder_of(path), ".partial-");
  // The mode is set at creation, so that a secret is not readable even for a moment.
  const mode_t mode = readers == Readers::only_this_user ? 0600 : 0666;
  const Descriptor file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file.valid()) fail_to("write", path);
  try {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail_to("write", path);
      if (written > 0) bytes.remove_prefix(written);
    }
    move_durably(partial, path);
  } catch (const Error&) {
    ::unlink(partial.c_str());
    throw;
  }
}

void move_durably(const Path& from, const Path& to) {
  sync_file(from);
  if (::rename(from.c_str(), to.c_str()) != 0) fail_to("create", to);
  sync_folder_of(to);
}

void sync_file(const Path& file) {
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.valid() || ::fsync(opened.get()) != 0) fail_to("sync", file);
}

void sync_folder_of(const Path& file) { sync_file(folder_of(file)); }

FolderLock::FolderLock(const Path& folder) {
  const Path path = folder / "lock";
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.valid()) fail_to("write", path);
  for (int attempt = 1; ::flock(file.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK) fail_to("lock", path);
    // Another process that only asks is_held() has a shared lock for a moment.
    if (attempt == 1000 || is_held(folder)) throw FolderInUse(folder);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  handle_ = file.release();
}

bool FolderLock::is_held(const Path& folder) {
  const Descriptor file(::open((folder / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

FolderLock::~FolderLock() { ::close(static_cast<int>(handle_)); }

}  // namespace lullwork
