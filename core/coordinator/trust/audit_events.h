// These are the events that the audit state machine takes, and the effects that it asks for.
#pragma once

#include <variant>

#include "core/coordinator/leasing/lease.h"
#include "core/coordinator/trust/audit.h"
#include "core/coordinator/trust/checked_result.h"
#include "core/jobs/comparison.h"

namespace lullwork {

namespace audit_event {

// The task was picked for an audit as it was first leased, to a device of this speed.
struct Picked {
  double speed = 0;
};

// Screening has raised or lifted a doubt. A Review or a ResultAccepted must follow.
struct Screened {
  int64_t unit = 0;
  Doubt doubt;
  // True unless the result is only just arriving. Without an audit, an earlier result has gone to the method already.
  bool arrived_earlier = false;
};

// The unit's result is among the task's results now.
struct ResultAccepted {
  int64_t unit = 0;
  LeaseRole role = LeaseRole::work;
  bool late = false;
  // True if the job's inputs are still on disk, so that it can be replayed. This matters only for a late result.
  bool has_inputs = true;
  // These are set if the result comes from a referee's PC, and include that result.
  std::optional<Replays> replays;
};

// An active lease has ended without a result.
struct LeaseLost {
  LeaseRole role = LeaseRole::work;
};

// The method no longer wants the task.
struct Withdrawn {};

// The method has found that the task's result does harm.
struct Suspected {
  std::string reason;
};

// Another volunteer has verified the task's generated text.
struct Verified {
  PublicKey witness;
  std::string detail;
};
// The method wants a referee to verify the task's generated text. The doubt may be empty.
struct Referred {
  std::string doubt;
};
// The method has published new weights, so no twin will be looked for any longer.
struct NewWeights {};

// The project has dropped its open work. The task's results are still checked, but none will reach the method.
struct RolledBack {};

// A blob that a replay would read is lost.
struct InputLost {};

// The server's own trainer has replayed the task.
struct ServerReplayed {
  Replays replays;
};

// The server's own trainer cannot replay the task.
struct ServerDeclined {
  std::string reason;
  // True if the owner has named a PC as a referee.
  bool has_referee = false;
};

// The audit has waited long enough for a referee.
struct RefereeOverdue {};

// The audit must end without a replay.
struct Abandoned {
  std::string reason;
};

// The unit's volunteer has been quarantined or banned while the unit's credit was pending.
struct Disqualified {
  int64_t unit = 0;
  // True if the job's inputs are still on disk, so that the method could have the task done again.
  bool has_inputs = true;
};

// The audit should see whether it can move on, because time has passed or its results have changed.
struct Review {};

// The machine sends the remaining events to itself, to go on once its earlier effects have been carried out.

struct ResultRevoked {
  bool has_inputs = true;
};

struct RulingApplied {
  bool needs_second_replay = false;
};

struct Close {};

}  // namespace audit_event

using AuditEvent =
    std::variant<audit_event::Picked, audit_event::Screened, audit_event::ResultAccepted, audit_event::LeaseLost,
                 audit_event::Withdrawn, audit_event::Suspected, audit_event::Verified, audit_event::Referred,
                 audit_event::NewWeights, audit_event::RolledBack, audit_event::InputLost, audit_event::ServerReplayed,
                 audit_event::ServerDeclined, audit_event::RefereeOverdue, audit_event::Abandoned,
                 audit_event::Disqualified, audit_event::Review, audit_event::ResultRevoked, audit_event::RulingApplied,
                 audit_event::Close>;

namespace audit_effect {

// The result has passed, which counts towards its volunteer's probation.
struct Pass {
  int64_t unit = 0;
  PublicKey volunteer;
  // This is the twin that agrees. It is empty if a referee has confirmed the result.
  PublicKey witness;
  std::string detail;
};

// A referee has shown that the result is wrong, so its volunteer is quarantined or banned.
struct Convict {
  int64_t unit = 0;
  PublicKey volunteer;
  std::string detail;
};

// The method gets this unit's result for the task, in place of any earlier one.
struct Deliver {
  int64_t unit = 0;
  bool doubted = false;
  double scale = 1;
};

// The method learns that the task has no result.
struct ReportLost {
  int64_t task = 0;
};

// The method learns the outcome of an audit that it asked for.
struct ReportJudgement {
  int64_t task = 0;
  bool is_accepted = false;
  // False if the result was accepted only because nobody could check it.
  bool is_confirmed = false;
};
// The lease is taken from its volunteer. If it was active, its task gets a LeaseLost event.
struct EndLease {
  int64_t unit = 0;
  std::string reason;
  LeaseState state = LeaseState::ended;
};

// All pending credit that is due is earned or voided.
struct SettleCredit {};

// A waiting device or the server's referee may have something to do now.
struct AnnounceWork {};

// The task gets this event, with its state as it is by then.
struct Send {
  int64_t task = 0;
  AuditEvent event;
};

}  // namespace audit_effect

// An AuditNote is written to the audit log.
using AuditEffect = std::variant<AuditNote, audit_effect::Pass, audit_effect::Convict, audit_effect::Deliver,
                                 audit_effect::ReportLost, audit_effect::ReportJudgement, audit_effect::EndLease,
                                 audit_effect::SettleCredit, audit_effect::AnnounceWork, audit_effect::Send>;

}  // namespace lullwork
