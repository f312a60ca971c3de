// Whole files, and folders that appear complete or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lullwork {

using Path = std::filesystem::path;

std::string read_file(const Path& path);

// Zero for whatever is absent or no file.
int64_t size_or_zero(const Path& path);

// What this user may still write to that disk. INT64_MAX if the system does not say.
int64_t free_bytes_at(const Path& folder);

// Absolute, with links followed as far as it exists, and no slash at its end.
Path full_path(const Path& path);

// For scratch files, which a crash may lose.
void write_file(const Path& path, std::string_view bytes);

// Over the bytes from `offset` on of a file that exists.
void write_into_file(const Path& path, int64_t offset, std::string_view bytes);

void make_folder(const Path& path);

// A name in `folder` that no other process will choose.
Path unused_name(const Path& folder, std::string_view prefix);

// A new folder that is deleted, with all that it holds, when this goes.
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

// Builds a folder out of sight and moves it into place in one step, so that a failure leaves nothing half made.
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
