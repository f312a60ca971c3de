// These file operations survive a power cut, and FolderLock keeps a folder to one process.
#pragma once

#include "core/base/error.h"
#include "core/base/files/files.h"

namespace lullwork {

enum class Readers : uint8_t { anyone, only_this_user };

// After a crash the path holds the old bytes or the new, never a mix.
void write_file_durably(const Path& path, std::string_view bytes, Readers readers = Readers::anyone);

// Syncs the file or folder, renames it, and syncs the new name. Both paths must be on one disk.
void move_durably(const Path& from, const Path& to);

// Flushes a file's content to the disk. Other code has written the file, and may still hold it open.
void sync_file(const Path& file);
// Flushes the folder that holds the file, so that the file's name survives a power cut.
void sync_folder_of(const Path& file);

class FolderInUse : public Error {
 public:
  explicit FolderInUse(const Path& folder)
      : Error(formatted("Another Lullwork process is using {}. Stop it, or choose another folder.", folder.string())) {}
};

// A FolderLock gives one process the use of a folder. The system drops the lock however that process ends.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  // Returns true if any process holds the lock. Asking writes nothing, and keeps nobody from taking the lock.
  static bool is_held(const Path& folder);

 private:
  intptr_t handle_;
};

}  // namespace lullwork
