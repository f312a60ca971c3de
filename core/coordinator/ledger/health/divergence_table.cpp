#include "core/coordinator/ledger/health/divergence_table.h"

namespace lullwork {

DivergenceRecord DivergenceTable::read() const {
  const Row row = database_.query("SELECT reason, paused_itself, first_watched_round, advice FROM divergence").at(0);
  return {row.text(0), row.integer(1) != 0, row.integer(2), row.text(3)};
}

void DivergenceTable::save(const DivergenceRecord& record) {
  database_.execute("UPDATE divergence SET reason = ?, paused_itself = ?, first_watched_round = ?, advice = ?",
                    {record.reason, int64_t{record.paused_itself}, record.first_watched_round, record.advice});
}

}  // namespace lullwork
