#include "core/coordinator/health/blob_repair.h"

#include <algorithm>

#include "core/coordinator/health/rebuild.h"

namespace lullwork {

bool BlobRepair::repair_all() {
  const auto damaged = [&] {
    return shared_.with([](Coordinator& coordinator, double) { return coordinator.damage().blobs(); });
  };
  const std::vector<DamageRecord> all = damaged();
  if (all.empty()) return true;
  // A lost blob may be gigabytes long, and the owner may take days to replace it, so retries are spaced out.
  const bool has_new = std::ranges::any_of(all, [](const DamageRecord& blob) { return blob.lost_content.empty(); });
  if (!has_new && since_last_try_.seconds() < retry_seconds_) return false;
  const Stopwatch work;
  for (const DamageRecord& blob : all) repair(blob.hash);
  retry_seconds_ = std::max(1.0, 20 * work.seconds());
  since_last_try_ = {};
  return damaged().empty();
}

void BlobRepair::repair(const Hash& hash) {
  RepairOutcome outcome = RepairOutcome::replaced;
  if (!blobs_.is_intact(hash)) {
    const std::optional<std::string> snapshot = rebuild_snapshot(shared_.with([&](Coordinator& coordinator, double) {
      return coordinator.ledger().lines().updates_leading_to(hash);
    }),
                                                                 blobs_);
    if (snapshot) blobs_.add(*snapshot);
    outcome = snapshot ? RepairOutcome::rebuilt : RepairOutcome::failed;
  }
  shared_.with(
      [&](Coordinator& coordinator, double uptime) { coordinator.damage().finish_repair(hash, outcome, uptime); });
}

}  // namespace lullwork
