#include "core/volunteer/cache/partial_blob.h"

namespace lullwork {

Path partial_file_of(const BlobRef& blob, const BlobFolder& folder) {
  return (folder.incoming_folder() / folder.path_of(blob.hash).filename()) += ".part";
}

// A new blob mostly replaces an old one of its own size. So at most one partial file of each size is left behind, and a
// small blob never costs a large one its progress.
int64_t prepare_download(const BlobRef& blob, const BlobFolder& folder) {
  make_folder(folder.incoming_folder());
  if (const int64_t kept = size_or_zero(partial_file_of(blob, folder)); kept > 0) return kept;
  for (const Path& other : std::filesystem::directory_iterator(folder.incoming_folder())) {
    if (other.extension() == ".part" && size_or_zero(other) <= blob.bytes) discard(other);
  }
  return 0;
}

bool holds_blob(const Path& file, const BlobRef& blob) {
  return size_or_zero(file) == blob.bytes && describe_file(file) == blob;
}

void discard(const Path& file) {
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
}

}  // namespace lullwork
