#include "core/coordinator/trash.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

Path trash_of(const BlobFolder& blobs) { return blobs.incoming_folder() / "trash"; }

}  // namespace

void move_to_trash(const BlobFolder& blobs, const Hash& hash) {
  std::error_code error;
  fs::create_directory(trash_of(blobs), error);
  fs::rename(blobs.path_of(hash), trash_of(blobs) / hash.hex(), error);
  // Renaming can fail on a full disk.
  if (error) blobs.remove(hash);
}

void empty_trash(const BlobFolder& blobs) {
  std::error_code ignored;
  fs::remove_all(trash_of(blobs), ignored);
}

}  // namespace lullwork
