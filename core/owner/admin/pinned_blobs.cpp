#include "core/owner/admin/pinned_blobs.h"

#include "core/base/binary.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;
}  // namespace

PinnedBlobs::PinnedBlobs(BlobFolder blobs) : blobs_(std::move(blobs)) {
  constexpr int64_t min_free_bytes = 1 << 20;
  if (free_bytes_at(blobs_.incoming_folder()) >= min_free_bytes) pins_.emplace(blobs_.incoming_folder());
}

void PinnedBlobs::pin(const Hash& hash) const {
  if (!pins_) return;
  const Path blob = blobs_.path_of(hash);
  const Path pin = pins_->path() / hash.hex();
  if (fs::exists(pin)) return;
  std::error_code error;
  // A blob may be a symbolic link, and the pin must hold the file behind it.
  const Path real = fs::canonical(blob, error);
  if (!error) fs::create_hard_link(real, pin, error);
  if (error) fs::copy_file(blob, pin, error);
  if (error) fs::remove(pin, error);
}

void PinnedBlobs::pin_all() const {
  for (const Hash& hash : stored_hashes()) pin(hash);
}

Path PinnedBlobs::file_of(const Hash& hash) const {
  return pins_ && fs::exists(pins_->path() / hash.hex()) ? pins_->path() / hash.hex() : blobs_.path_of(hash);
}

std::set<Hash> PinnedBlobs::stored_hashes() const {
  std::set<Hash> hashes;
  for (const Path& blob : fs::directory_iterator(blobs_.incoming_folder().parent_path())) {
    if (const std::string name = blob.filename().string(); is_hex(name, 32)) hashes.emplace(name);
  }
  return hashes;
}

}  // namespace lullwork
