// A FailureHandler recovers from a session's failed action. It makes the session wait and try again, hands the unit
// back, or stops the device's work for the project. The RetryPolicy decides how long to wait and when to give up.
#pragma once

#include <exception>
#include <string>

#include "core/volunteer/policy/memory_shortage.h"
#include "core/volunteer/policy/retry_policy.h"
#include "core/volunteer/work/session/input_fetcher.h"
#include "core/volunteer/work/session/work_requester.h"

namespace lullwork {

class FailureHandler {
 public:
  FailureHandler(SessionContext& session, UnitQueue& units, SessionStatus& status, WorkRequester& requester,
                 InputFetcher& fetcher, SpeedEstimate& speed)
      : session_(session), units_(units), status_(status), requester_(requester), fetcher_(fetcher), speed_(speed) {}

  // This throws only if the recovery fails too, as it does when the history cannot be written.
  void recover(const std::exception& error, const Permit& permit);
  // The open unit is kept, and resumes from its checkpoint after a wait.
  void recover_from_interruption(const std::string& cause);

  // Call the first after any action that has not failed, and the second after a delivered result or a trained part.
  void record_success() { retries_.record_network_success(); }
  void record_finished_work();

  bool is_network_failing() const { return retries_.is_network_failing(); }
  // Returns true if several units did not fit in the GPU's memory, and little more memory has become free since.
  bool is_short_of_memory(const Permit& permit) const;

 private:
  void wait_for_network(const std::string& cause, const std::string& sentence = "");
  std::string offline_sentence() const;
  void recover_from_error(const std::string& cause);
  void recover_from_divergence(const std::string& cause);
  void recover_from_shortage(const std::string& cause, const Permit& permit);
  void recover_from_non_admission(const NotAdmitted& refusal);
  void retry_or_give_up(const std::string& cause);
  void retry_after(const Backoff& backoff, const std::string& cause);
  void give_up(const std::string& problem, const std::string& summary = "");

  SessionContext& session_;
  UnitQueue& units_;
  SessionStatus& status_;
  WorkRequester& requester_;
  InputFetcher& fetcher_;
  SpeedEstimate& speed_;
  RetryPolicy retries_;
  MemoryShortage shortage_;
  Stopwatch age_;
};

}  // namespace lullwork
