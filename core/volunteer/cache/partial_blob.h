// The file in which a blob waits while it is downloaded. Any source goes on where another ended.
#pragma once

#include "core/storage/blob_folder.h"

namespace lullwork {

Path partial_of(const BlobRef& blob, const BlobFolder& folder);

// Before a download. Returns the bytes that are there already.
int64_t make_room_for(const BlobRef& blob, const BlobFolder& folder);

// By size and hash.
bool holds_blob(const Path& file, const BlobRef& blob);

void discard(const Path& file);

}  // namespace lullwork
