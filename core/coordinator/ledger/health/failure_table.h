// The failure table holds each device's latest failure to compute a unit, until that device delivers a result.
#pragma once

#include "core/coordinator/leasing/device_key.h"
#include "core/protocol/messages/work_messages.h"
#include "core/storage/database.h"

namespace lullwork {

class FailureTable {
 public:
  explicit FailureTable(Database& database) : database_(database) {}

  void add(const DeviceKey& device, const Release& release);
  // A result shows that the round can be trained, so no device's failure counts as not finite any longer.
  void note_result(const DeviceKey& device);
  void forget_not_finite();

  // Returns true if several units in a row were not finite, with no result from any device in between.
  bool units_are_not_finite() const;
  bool has_failed_not_finite(const DeviceKey& device) const;
  std::vector<FailureCount> commonest_reasons() const;

 private:
  Database& database_;
};

}  // namespace lullwork
