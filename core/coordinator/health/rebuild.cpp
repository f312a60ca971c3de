#include "core/coordinator/health/rebuild.h"

#include <algorithm>
#include <ranges>

#include "core/crypto/sha256.h"
#include "core/tensors/updates/update_chain.h"

namespace lullwork {

std::optional<std::string> rebuild_snapshot(const std::vector<ChainLink>& updates, const BlobFolder& blobs) {
  const auto oldest = std::ranges::find_if(updates, [&](const ChainLink& link) { return blobs.is_intact(link.from); });
  if (oldest == updates.end()) return std::nullopt;
  try {
    std::string snapshot = blobs.read_verified(oldest->from);
    for (const ChainLink& link : std::ranges::subrange(updates.begin(), oldest + 1) | std::views::reverse)
      snapshot = apply_update(std::move(snapshot), blobs.read_verified(link.update.hash));
    if (sha256(snapshot) != updates.front().to) return std::nullopt;
    return snapshot;
  } catch (const DamagedBlob&) {
    return std::nullopt;
  }
}

}  // namespace lullwork
