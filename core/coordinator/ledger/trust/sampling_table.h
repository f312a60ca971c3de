// This table holds the project's secret and a count of offers, which together pick the units that are audited.
#pragma once

#include "core/storage/database.h"

namespace lullwork {

class SamplingTable {
 public:
  explicit SamplingTable(Database& database) : database_(database) {}

  // The secret also seeds fingerprints. Volunteers must not learn it.
  uint64_t secret() const;
  // Returns how many units have been offered to trusted volunteers.
  int64_t trusted_offers() const;
  void count_trusted_offer();

 private:
  Database& database_;
};

}  // namespace lullwork
