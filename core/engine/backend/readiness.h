// Holds what a back end found when it tested its kernels on a device.
#pragma once

#include <string>
#include <vector>

namespace lullwork {

struct SelfTestCheck {
  std::string what;
  // This is the error relative to the norm of the right answer. It is infinite if the check could not run.
  double difference = 0;
  double limit = 0;
  // This says why the check could not run.
  std::string complaint;

  bool passed() const { return difference <= limit; }
};

// Describes the first check that failed. The text is empty if all passed.
std::string first_failure(const std::vector<SelfTestCheck>& checks);

struct Readiness {
  std::vector<SelfTestCheck> checks;
  // This sentence names the kernels that the back end chose, for a bug report. It may be empty.
  std::string choice;
  // This sentence says which slower kernels replace some that failed. It is empty if none do.
  std::string fallback;
  // This describes the failed check that leaves the device unable to compute in this type. It is empty if the device
  // can.
  std::string fault;
};

}  // namespace lullwork
