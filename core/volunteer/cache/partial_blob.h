// A blob waits in a partial file while it is downloaded, so any source can resume where another stopped.
#pragma once

#include "core/storage/blob_folder.h"

namespace lullwork {

Path partial_file_of(const BlobRef& blob, const BlobFolder& folder);

// Deletes stale partial files, and returns how many of the blob's bytes have been downloaded already.
int64_t prepare_download(const BlobRef& blob, const BlobFolder& folder);

// Compares the file's size and hash.
bool holds_blob(const Path& file, const BlobRef& blob);

void discard(const Path& file);

}  // namespace lullwork
