#include "core/coordinator/ledger/health/divergence_table.h"

namespace lullwork {

DivergenceRecord DivergenceTable::read() const {
  const Row row = database_.query("SELECT reason, paused_itself, first_watched_round FROM divergence").at(0);
  return {row.text(0), row.integer(1) != 0, row.integer(2)};
}

void DivergenceTable::save(const DivergenceRecord& record) {
  database_.execute("UPDATE divergence SET reason = ?, paused_itself = ?, first_watched_round = ?",
                    {record.reason, int64_t{record.paused_itself}, record.first_watched_round});
}

}  // namespace lullwork
