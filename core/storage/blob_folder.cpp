#include "core/storage/blob_folder.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/parallel.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace fs = std::filesystem;

BlobRef describe_file(const Path& path) { return {sha256_of_file(path), static_cast<int64_t>(fs::file_size(path))}; }

BlobFolder::BlobFolder(const Path& folder) : folder_(fs::absolute(folder)) { make_folder(incoming_folder()); }

Path BlobFolder::path_of(const Hash& hash) const {
  if (!is_hex(hash.hex(), 32)) fail("\"{}\" is not the name of a blob.", printable(hash.hex()));
  return folder_ / hash.hex();
}

bool BlobFolder::has(const Hash& hash) const { return fs::exists(path_of(hash)); }

bool BlobFolder::is_intact(const Hash& hash) const {
  if (!has(hash)) return false;
  try {
    return sha256_of_file(path_of(hash)) == hash;
  } catch (const Error&) {
    return false;
  }
}

void BlobFolder::require_intact(const std::vector<Hash>& hashes) const {
  constexpr int64_t bytes_worth_a_thread = 8 << 20;
  int64_t bytes = 0;
  for (const Hash& hash : hashes) bytes += size_or_zero(path_of(hash));
  const auto threads = static_cast<int>(std::clamp<int64_t>(bytes / bytes_worth_a_thread, 1, 4));
  parallel_for(hashes.size(), threads, [&](size_t i) {
    if (!is_intact(hashes[i])) throw DamagedBlob(path_of(hashes[i]));
  });
}

std::string BlobFolder::read_verified(const Hash& hash) const {
  std::string bytes = has(hash) ? read_file(path_of(hash)) : "";
  if (sha256(bytes) != hash) throw DamagedBlob(path_of(hash));
  return bytes;
}

BlobRef BlobFolder::add(std::string_view bytes) const {
  BlobRef blob{sha256(bytes), std::ssize(bytes)};
  const ScratchFolder scratch(incoming_folder());
  write_file(scratch.path() / "blob", bytes);
  adopt(scratch.path() / "blob", blob);
  return blob;
}

BlobRef BlobFolder::add_in_parts(
    const std::function<void(const std::function<void(std::string_view)>& write)>& fill) const {
  const ScratchFolder scratch(incoming_folder());
  const Path file = scratch.path() / "blob";
  write_file(file, "");
  int64_t offset = 0;
  fill([&](std::string_view bytes) {
    write_into_file(file, offset, bytes);
    offset += std::ssize(bytes);
  });
  BlobRef blob = describe_file(file);
  adopt(file, blob);
  return blob;
}

void BlobFolder::adopt(const Path& file, const BlobRef& blob) const {
  try {
    move_durably(file, path_of(blob.hash));
  } catch (const Error&) {
    // Windows cannot replace a file that is being read, but an intact blob of the same name has the same content.
    if (!fs::exists(file) || !is_intact(blob.hash)) throw;
    sync_folder_of(path_of(blob.hash));
    fs::remove(file);
  }
}

void BlobFolder::remove(const Hash& hash) const {
  // A blob that cannot be deleted costs space and nothing else.
  std::error_code ignored;
  fs::remove(path_of(hash), ignored);
}

void BlobFolder::keep_only(const std::set<Hash>& hashes) const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const Hash hash(entry.path().filename().string());
    if (is_hex(hash.hex(), 32) && !hashes.contains(hash)) remove(hash);
  }
}

void BlobFolder::clear_incoming() const {
  fs::remove_all(incoming_folder());
  make_folder(incoming_folder());
}

}  // namespace lullwork
