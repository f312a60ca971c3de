// The ledger's record of what is wrong with a project: damaged blobs, divergence, and units that devices failed.
#pragma once

#include "core/coordinator/seating.h"
#include "core/protocol/messages/work_messages.h"
#include "core/storage/database.h"

namespace lullwork {

extern const char* const health_schema;

struct DamageRecord {
  Hash hash;
  // What the blob holds, if it could not be rebuilt and the project needs it. It is empty until a repair was tried.
  std::string lost_content;
};

struct DivergenceRecord {
  // It is empty unless training has diverged.
  std::string reason;
  // The project paused by itself. That lasts through a rollback, until the owner resumes it.
  bool paused_itself = false;
  // Rounds before this one are not compared with, because the owner has chosen to go on in spite of them.
  int64_t first_watched_round = 0;
};

class HealthLedger {
 public:
  explicit HealthLedger(Database& database) : database_(database) {}

  // Returns true if the damage was not known yet.
  bool add_damage(const Hash& hash);
  void mark_lost(const Hash& hash, const std::string& content);
  void remove_damage(const Hash& hash);
  std::vector<DamageRecord> damaged_blobs() const;
  // Names the blobs that stop the project, and the remedy. It is empty if there are none.
  std::string describe_damage() const;

  DivergenceRecord divergence() const;
  void save_divergence(const DivergenceRecord& record);

  // Each device has one entry, for its latest failure, until it delivers a result.
  void add_failure(const DeviceKey& device, const Release& release);
  // A result shows that the round can be trained, so the failures that were not finite no longer count either.
  void note_result(const DeviceKey& device);
  void forget_not_finite();
  // True if several units in a row were not finite, with no result from any device in between.
  bool units_are_not_finite() const;
  bool has_failed_not_finite(const DeviceKey& device) const;
  // The commonest reasons come first.
  std::vector<FailureCount> failures() const;

  // Fills in the problem and the failures, and corrects the state. The status must have its best round already.
  void describe(ProjectStatus& status, bool units_are_out) const;

 private:
  Database& database_;
};

}  // namespace lullwork
