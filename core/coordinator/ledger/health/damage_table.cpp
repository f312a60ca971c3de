#include "core/coordinator/ledger/health/damage_table.h"

namespace lullwork {

bool DamageTable::add(const Hash& hash) {
  return database_.first("INSERT OR IGNORE INTO damaged_blobs (hash) VALUES (?) RETURNING hash", {hash}).has_value();
}

void DamageTable::mark_lost(const Hash& hash, const std::string& content) {
  database_.execute("UPDATE damaged_blobs SET lost_content = ? WHERE hash = ?", {content, hash});
}

void DamageTable::remove(const Hash& hash) { database_.execute("DELETE FROM damaged_blobs WHERE hash = ?", {hash}); }

std::vector<DamageRecord> DamageTable::all() const {
  std::vector<DamageRecord> records;
  for (const Row& row : database_.query("SELECT hash, lost_content FROM damaged_blobs ORDER BY rowid"))
    records.push_back({row.hash(0), row.text(1)});
  return records;
}

}  // namespace lullwork
