// The DamageHandler decides what happens to a project when a blob is missing or corrupt on the server's disk.
#pragma once

#include "core/coordinator/project_transaction.h"

namespace lullwork {

// A damaged blob counts as `replaced` if its file turns out to be intact.
enum class RepairOutcome : uint8_t { rebuilt, replaced, failed };

class DamageHandler {
 public:
  explicit DamageHandler(ProjectContext& context) : context_(context), ledger_(context.ledger) {}

  // Whoever meets a DamagedBlob reports it here. If the project uses the blob, no unit is issued until it is repaired.
  void report(const Hash& hash, double uptime);
  // Does the same without asking whether the project uses the blob, which may be about to be published.
  void record(const Hash& hash, double uptime);
  // After a failed repair, the project goes on without the blob if it can, and otherwise stays paused.
  void finish_repair(const Hash& hash, RepairOutcome outcome, double uptime);

  std::vector<DamageRecord> blobs() const { return ledger_.damage().all(); }
  // Names the blobs for which the project is paused. Returns an empty string if there are none.
  std::string describe() const;

 private:
  void add(ProjectTransaction& transaction, const Hash& hash);
  StateBlobs method_blobs() const;
  bool is_used(const Hash& hash) const;
  // Says what the blob holds if training cannot go on without it. Otherwise it returns an empty string.
  std::string describe_if_vital(const Hash& hash) const;
  void go_on_with(ProjectTransaction& transaction, const Hash& hash, RepairOutcome outcome);
  void go_on_without(ProjectTransaction& transaction, const Hash& hash);

  ProjectContext& context_;
  Ledger& ledger_;
};

}  // namespace lullwork
