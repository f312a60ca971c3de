// PinnedBlobs keeps blobs readable while a running server may delete them, by giving each a second name.
#pragma once

#include <optional>
#include <set>

#include "core/storage/blob_folder.h"

namespace lullwork {

// A pin is a hard link, or a copy on a disk without hard links. The pins are deleted with this object. A full disk has
// no room for pins, so the blobs are then read in place. That is safe, because a server deletes nothing while its disk
// is full.
class PinnedBlobs {
 public:
  explicit PinnedBlobs(BlobFolder blobs);

  // A blob that is missing is skipped. Whoever reads it later reports that.
  void pin(const Hash& hash) const;
  void pin_all() const;

  // Returns the pin, or else the blob's own file. A server that starts in the meantime deletes the pins.
  Path file_of(const Hash& hash) const;
  // Lists the blobs that are in the blob folder now, whether or not they are pinned.
  std::set<Hash> stored_hashes() const;

 private:
  BlobFolder blobs_;
  std::optional<ScratchFolder> pins_;
};

}  // namespace lullwork
