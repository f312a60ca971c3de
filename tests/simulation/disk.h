// A Disk is a real folder in memory. It tracks which part of the folder has been synced, and so survives a power cut.
#pragma once

#include <map>

#include "core/base/files/files.h"
#include "core/base/random.h"

namespace lullwork {

// A DiskImage maps each file's path to its bytes.
using DiskImage = std::map<Path, std::string>;

DiskImage image_of(const Path& folder);

// The folder must be on a tmpfs, which never gives an inode's number out again. Folders count as synced once made.
class Disk {
 public:
  Disk(Path folder, const DiskImage& image);

  // Returns true if the open file is on a simulated disk.
  bool holds(int file) const;
  void note_write(int file, int64_t first, int64_t end);
  void sync(int file);
  // Changes a file's bytes on the medium itself, so that a power cut does not bring the old ones back.
  void overwrite(const Path& file, const std::string& bytes);

  // Returns what a crash leaves. Each directory entry and each content that was not synced survives with the given
  // probability, and a content may also be torn.
  DiskImage after_crash(double survival_probability, Random& random) const;
  // Replaces everything in the folder with the image, which then counts as synced.
  void reset_to(const DiskImage& image);

 private:
  struct Content {
    std::string synced;
    // All writes since the last sync lie in this range.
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
