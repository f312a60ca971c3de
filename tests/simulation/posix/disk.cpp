#include "tests/simulation/disk.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

struct stat stat_of(int file) {
  struct stat status{};
  ::fstat(file, &status);
  return status;
}

struct stat stat_of(const Path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return status;
}

}  // namespace

DiskImage image_of(const Path& folder) {
  DiskImage image;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) image[entry.path()] = read_file(entry.path());
  }
  return image;
}

Disk::Disk(Path folder, const DiskImage& image) : folder_(std::move(folder)) {
  reset_to(image);
  device_ = stat_of(folder_).st_dev;
}

bool Disk::holds(int file) const { return stat_of(file).st_dev == device_; }

void Disk::note_write(int file, int64_t first, int64_t end) {
  Content& content = contents_[stat_of(file).st_ino];
  content.first = std::min(content.first, first);
  content.end = std::max(content.end, end);
}

void Disk::sync(int file) {
  const struct stat status = stat_of(file);
  if (S_ISDIR(status.st_mode)) return sync_names_in(fs::read_symlink(formatted("/proc/self/fd/{}", file)));
  Content& content = contents_[status.st_ino];
  content.synced.resize(status.st_size);
  const int64_t bytes = std::min<int64_t>(content.end, status.st_size) - content.first;
  if (bytes > 0 && ::pread(file, content.synced.data() + content.first, bytes, content.first) != bytes)
    fail("The simulated disk cannot read what was synced.");
  content = {std::move(content.synced)};
}

void Disk::overwrite(const Path& file, const std::string& bytes) {
  write_into_file(file, 0, bytes);
  contents_[stat_of(file).st_ino] = {bytes};
}

void Disk::sync_names_in(const Path& folder) {
  std::erase_if(synced_names_, [&](const auto& name) { return name.first.parent_path() == folder; });
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) synced_names_[entry.path()] = stat_of(entry.path()).st_ino;
  }
}

std::string Disk::synced_bytes(uint64_t inode) const {
  return contents_.contains(inode) ? contents_.at(inode).synced : "";
}

DiskImage Disk::after_crash(double survival_probability, Random& random) const {
  const auto is_kept = [&] { return random.uniform() < survival_probability; };
  const DiskImage present = image_of(folder_);
  DiskImage image;
  for (const auto& [path, inode] : synced_names_) {
    if (!present.contains(path) && !is_kept()) image[path] = synced_bytes(inode);
  }
  for (const auto& [path, bytes] : present) {
    const uint64_t inode = stat_of(path).st_ino;
    const auto synced = synced_names_.find(path);
    if (synced == synced_names_.end() || synced->second != inode) {
      if (!is_kept()) {
        if (synced != synced_names_.end()) image[path] = synced_bytes(synced->second);
        continue;
      }
    }
    std::string& left = image[path] = is_kept() ? bytes : synced_bytes(inode);
    // The length may reach the disk without all the bytes.
    if (left != bytes && is_kept()) {
      left.resize(bytes.size());
      std::copy_n(bytes.begin(), random.below(bytes.size() + 1), left.begin());
    }
  }
  return image;
}

void Disk::reset_to(const DiskImage& image) {
  fs::remove_all(folder_);
  make_folder(folder_);
  std::map<uint64_t, Content> contents;
  synced_names_.clear();
  for (const auto& [path, bytes] : image) {
    make_folder(path.parent_path());
    write_file(path, bytes);
    contents[synced_names_[path] = stat_of(path).st_ino] = {bytes};
  }
  contents_ = std::move(contents);
}

}  // namespace lullwork
