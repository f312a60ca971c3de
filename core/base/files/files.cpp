#include "core/base/files/files.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/entropy.h"
#include "core/base/error.h"
#include "core/base/files/durable_files.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

Path free_target(const Path& wanted) {
  if (wanted.empty()) fail("The folder's name is empty.");
  Path target = full_path(wanted);
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
    fail("{} already exists and is not an empty folder. Choose another name.", wanted.string());
  }
  // Replacing the current folder would leave the user's shell in a deleted one.
  if (target == fs::current_path()) fail("{} is the current folder. Name a new folder inside it.", wanted.string());
  return target;
}

Path nearest_existing_parent(const Path& target) {
  Path parent = target.parent_path();
  while (!fs::exists(parent)) parent = parent.parent_path();
  if (!fs::is_directory(parent)) fail("Cannot create {}: {} is not a folder.", target.string(), parent.string());
  return parent;
}

}  // namespace

std::string read_file(const Path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail("Cannot read {}: {}.", path.string(), error.message());
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    fail("Cannot read {}: {}.", path.string(), std::strerror(errno));
  }
  return bytes;
}

int64_t size_or_zero(const Path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  return error ? 0 : static_cast<int64_t>(size);
}

int64_t free_bytes_at(const Path& folder) {
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  return unknown ? INT64_MAX : static_cast<int64_t>(space.available);
}

Path full_path(const Path& path) {
  const Path full = fs::weakly_canonical(fs::absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

void write_file(const Path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) fail("Cannot write {}: {}.", path.string(), std::strerror(errno));
}

void write_into_file(const Path& path, int64_t offset, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary | std::ios::in);
  file.seekp(offset).write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) fail("Cannot write {}: {}.", path.string(), std::strerror(errno));
}

void make_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("Cannot create the folder {}: {}.", path.string(), error.message());
}

Path unused_name(const Path& folder, std::string_view prefix) {
  return folder / formatted("{}{:016x}", prefix, fresh_random_number());
}

ScratchFolder::ScratchFolder(const Path& parent) : path_(unused_name(parent, ".lullwork-")) { make_folder(path_); }

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

StagedFolder::StagedFolder(const Path& target)
    : target_(free_target(target)), scratch_(nearest_existing_parent(target_)) {}

void StagedFolder::commit() {
  make_folder(target_.parent_path());
  move_durably(scratch_.path(), target_);
}

}  // namespace lullwork
