// Rebuilds a snapshot from an earlier one and the updates in between.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// `updates` lead to the snapshot, with the newest first. Returns the snapshot, checked against its hash, or
// nothing if too much is missing or damaged.
std::optional<std::string> rebuild_snapshot(const std::vector<ChainLink>& updates, const BlobFolder& blobs);

}  // namespace lullwork
