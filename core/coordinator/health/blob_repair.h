// BlobRepair repairs the blobs that the ledger lists as damaged. The slow part runs outside the coordinator's lock.
#pragma once

#include "core/coordinator/shared_coordinator.h"

namespace lullwork {

// Only one thread may use it.
class BlobRepair {
 public:
  BlobRepair(SharedCoordinator& shared, BlobFolder blobs) : shared_(shared), blobs_(std::move(blobs)) {}

  // Rebuilds what it can, and notices files that the owner has put back. Returns true if no damaged blob is left.
  bool repair_all();

 private:
  void repair(const Hash& hash);

  SharedCoordinator& shared_;
  BlobFolder blobs_;
  Stopwatch since_last_try_;
  double retry_seconds_ = 0;
};

}  // namespace lullwork
