// A RetryPolicy counts one device's failures in one project, and decides how long to wait and when to give up. It reads
// no clock and draws no random number.
#pragma once

#include <optional>

namespace lullwork {

// The longest backoff is a minute, so with this multiplier the longest wait is an hour.
constexpr double max_backoff_multiplier = 60;

// The wait is backoff_seconds(failures) times the multiplier.
struct Backoff {
  int failures = 1;
  double multiplier = 1;

  bool operator==(const Backoff&) const = default;
};

class RetryPolicy {
 public:
  static constexpr int max_errors = 5;

  // Network failures never make a device give up.
  Backoff record_network_failure() { return {++network_failures_}; }
  void record_network_success() { network_failures_ = 0; }
  bool is_network_failing() const { return network_failures_ > 0; }

  // Returns nothing if the device should give up. A PC that can never finish a unit must not download for ever.
  std::optional<Backoff> record_error();
  void forget_errors() { errors_ = 0; }
  // Interruptions never make a device give up. The waits keep doubling up to an hour instead, so that a PC whose
  // trainer is killed every time does not lease and download without a break.
  Backoff record_interruption();
  // Returns true if the device should run its self-test again.
  bool record_divergence();
  // Resets the counts of errors, interruptions and divergences.
  void record_finished_work();

 private:
  int network_failures_ = 0;
  int errors_ = 0;
  int interruptions_ = 0;
  int divergences_ = 0;
};

}  // namespace lullwork
