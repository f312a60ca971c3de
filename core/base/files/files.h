// These functions read and write whole files, and make folders that appear complete or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lullwork {

using Path = std::filesystem::path;

std::string read_file(const Path& path);

// Returns zero if the path does not exist or is not a file.
int64_t size_or_zero(const Path& path);

// Returns how many bytes this user may still write to the folder's disk, or INT64_MAX if the system does not say.
int64_t free_bytes_at(const Path& folder);

// Returns the absolute path without a final slash. Symbolic links are followed as far as the path exists.
Path full_path(const Path& path);

// Writes without syncing, so a crash may lose the file. See write_file_durably() for files that matter.
void write_file(const Path& path, std::string_view bytes);

// Overwrites an existing file's bytes from `offset` on.
void write_into_file(const Path& path, int64_t offset, std::string_view bytes);

void make_folder(const Path& path);

// Returns a path in `folder` that no other process will choose.
Path unused_name(const Path& folder, std::string_view prefix);

// A ScratchFolder is a new folder, which the destructor deletes with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Path& parent = std::filesystem::temp_directory_path());
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// A StagedFolder is built under a hidden name and moved into place in one step, so a failure leaves nothing half made.
class StagedFolder {
 public:
  // The target must be absent or an empty folder.
  explicit StagedFolder(const Path& target);

  const Path& path() const { return scratch_.path(); }
  void commit();

 private:
  Path target_;
  ScratchFolder scratch_;
};

}  // namespace lullwork
