// The audit log records what became of doubted and audited results, and each change of a volunteer's standing.
#pragma once

#include "core/coordinator/trust/audit.h"
#include "core/protocol/messages/admin_values.h"
#include "core/storage/database.h"

namespace lullwork {

class AuditLogTable {
 public:
  explicit AuditLogTable(Database& database) : database_(database) {}

  // Only the latest entries are kept.
  void add(int64_t unix_seconds, const AuditNote& note);
  // An empty key selects the entries of all volunteers.
  std::vector<AuditEntry> after(int64_t id, const PublicKey& volunteer, int64_t limit) const;
  void remove_all_of(const PublicKey& volunteer);

 private:
  Database& database_;
};

}  // namespace lullwork
