// Deleting a snapshot takes a large part of a second, so under the coordinator's lock a blob is only moved aside.
#pragma once

#include "core/storage/blob_folder.h"

namespace lullwork {

// Neither function throws, because a blob that lingers costs only space.
void move_to_trash(const BlobFolder& blobs, const Hash& hash);
void empty_trash(const BlobFolder& blobs);

}  // namespace lullwork
