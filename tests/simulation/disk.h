// A real folder in memory, and the part of it that has been synced and so would survive a power cut.
#pragma once

#include <map>

#include "core/base/files/files.h"
#include "core/base/random.h"

namespace lullwork {

// Each file's bytes.
using DiskImage = std::map<Path, std::string>;

DiskImage image_of(const Path& folder);

// The folder must be on a tmpfs, which never gives an inode's number out again. Folders count as synced once made.
class Disk {
 public:
  Disk(Path folder, const DiskImage& image);

  // Whether the open file is on a simulated disk.
  bool holds(int file) const;
  void note_write(int file, int64_t first, int64_t end);
  void sync(int file);
  // Changes a file's bytes on the medium itself, so that a power cut does not bring the old ones back.
  void overwrite(const Path& file, const std::string& bytes);

  // Each name and each content that was not synced is kept with this probability. A content may be torn too.
  DiskImage after_crash(double kept_share, Random& chance) const;
  // Nothing else remains, and all of it is synced.
  void lay_out(const DiskImage& image);

 private:
  struct Content {
    std::string synced;
    // What has been written since lies in this range.
    int64_t first = INT64_MAX;
    int64_t end = 0;
  };

  void sync_names_in(const Path& folder);
  std::string synced_bytes(uint64_t inode) const;

  Path folder_;
  uint64_t device_ = 0;
  std::map<Path, uint64_t> synced_names_;
  std::map<uint64_t, Content> contents_;
};

}  // namespace lullwork
