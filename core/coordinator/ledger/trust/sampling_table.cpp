#include "core/coordinator/ledger/trust/sampling_table.h"

namespace lullwork {

uint64_t SamplingTable::secret() const { return database_.query("SELECT secret FROM trust").at(0).integer(0); }

int64_t SamplingTable::trusted_offers() const {
  return database_.query("SELECT trusted_offers FROM trust").at(0).integer(0);
}

void SamplingTable::count_trusted_offer() { database_.execute("UPDATE trust SET trusted_offers = trusted_offers + 1"); }

}  // namespace lullwork
