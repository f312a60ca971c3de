// The DivergenceGuard pauses a project whose training has diverged, and keeps track of what its owner does about that.
#pragma once

#include "core/coordinator/project_transaction.h"

namespace lullwork {

// A DivergenceGuard works within one transaction.
class DivergenceGuard {
 public:
  explicit DivergenceGuard(ProjectTransaction& transaction)
      : transaction_(transaction), ledger_(transaction.ledger()) {}

  // Pauses the project if the latest held-out losses have risen too far.
  void check_curve();
  void pause(const std::string& reason, const std::string& advice = "");
  // Records that a device could not compute its unit, and logs a problem if no device can.
  void note_failure(const DeviceKey& device, const Release& release);

  void on_resumed();
  void on_rolled_back(int64_t round);

 private:
  void log_problem();

  ProjectTransaction& transaction_;
  Ledger& ledger_;
};

}  // namespace lullwork
