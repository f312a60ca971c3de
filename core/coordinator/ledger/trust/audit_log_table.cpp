#include "core/coordinator/ledger/trust/audit_log_table.h"

namespace lullwork {
namespace {

constexpr int64_t kept_log_entries = 100'000;

}  // namespace

void AuditLogTable::add(int64_t unix_seconds, const AuditNote& note) {
  database_.execute(
      "INSERT INTO audit_log VALUES (NULL, ?1, ?2, ?3, ?4, coalesce((SELECT round FROM leases WHERE unit = ?4), 0), "
      "coalesce((SELECT tokens FROM leases WHERE unit = ?4), 0), ?5)",
      {unix_seconds, name_of(note.kind), note.volunteer, note.unit, note.detail});
  database_.execute("DELETE FROM audit_log WHERE id <= last_insert_rowid() - ?", {kept_log_entries});
}

std::vector<AuditEntry> AuditLogTable::after(int64_t id, const PublicKey& volunteer, int64_t limit) const {
  std::vector<AuditEntry> entries;
  for (const Row& row :
       database_.query("SELECT * FROM audit_log WHERE id > ?1 AND ?2 IN ('', volunteer) ORDER BY id LIMIT ?3",
                       {id, volunteer, limit})) {
    entries.push_back({row.integer(0), row.integer(1), row.text(2), row.key(3), row.integer(4), row.integer(5),
                       row.integer(6), row.text(7)});
  }
  return entries;
}

void AuditLogTable::remove_all_of(const PublicKey& volunteer) {
  database_.execute("DELETE FROM audit_log WHERE volunteer = ?", {volunteer});
}

}  // namespace lullwork
