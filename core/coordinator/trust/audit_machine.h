// The audit of one task is a pure state machine. It decides what the method is told, and which results pass or fail.
#pragma once

#include "core/coordinator/trust/audit_events.h"

namespace lullwork {

// A TaskState holds all that an audit's decisions depend on. The machine changes only the audit and the results.
struct TaskState {
  Audit audit;
  // The results are in the order of their arrival.
  std::vector<CheckedResult> results;
  std::vector<LeaseSummary> leases;
  // The job and its tokens are read only if there is a result.
  Job job;
  int64_t tokens = 0;
  // The project has published this round.
  int64_t published_round = 0;
  // An audit waits for this long after it has called a referee.
  double referee_wait_seconds = 0;
};

struct AuditTransition {
  TaskState state;
  // The caller saves the state first. It then carries out the effects in order, each with all that follows from it.
  std::vector<AuditEffect> effects;
};

// `now` is the project's clock. The seed decides which twins a referee checks although they agree, and must be secret.
AuditTransition audit_transition(TaskState state, const AuditEvent& event, double now, uint64_t seed);

// Returns the events that the passing of time gives an audit. It needs no results, so it is cheap to call at every
// tick. If no referee's PC is expected, an audit that the server has declined does not wait for its deadline.
std::vector<AuditEvent> due_audit_events(const Audit& audit, double now, bool referee_is_expected);

// Returns true if a referee's PC is computing the task now.
bool is_with_referee(const std::vector<LeaseSummary>& leases);

}  // namespace lullwork
