// An audit checks a task by having it computed again, by another volunteer (the twin) or by the owner (the referee).
#pragma once

#include "core/base/enum_names.h"
#include "core/base/hex_id.h"

namespace lullwork {

enum class AuditPhase : uint8_t {
  // The task is not audited, or its audit has closed.
  none,
  // The audit waits for results that it can compare.
  awaiting_twin,
  // Two results agreed and have passed. The audit stays open only because a third lease is still active.
  twins_passed,
  // Only a referee can judge the results. They stay unproven if none comes.
  awaiting_referee,
  // Two results agree, and a referee should confirm them. They pass if none comes.
  awaiting_confirmation
};

// The delivery says what the method has been told about an audited task.
enum class Delivery : uint8_t {
  pending,
  delivered,
  delivered_as_doubted,
  // The method wants no result from these leases any more, or never did. This state is final.
  unwanted
};

struct Audit {
  int64_t task = 0;
  AuditPhase phase = AuditPhase::none;
  Delivery delivery = Delivery::pending;
  // The method was last given this unit's result. It is zero if the method has none.
  int64_t delivered_unit = 0;
  // This is the speed of the device that had the task first, in tokens a second.
  double speed = 0;
  // Both deadlines are on the project's clock. The first is zero until a result is held back for its twin, and the
  // second until a referee is called.
  double twin_deadline = 0;
  double referee_deadline = 0;
  // True if the server's own trainer cannot replay the task, so that only a referee's PC can.
  bool server_declined = false;

  bool is_open() const { return phase != AuditPhase::none; }
  bool needs_referee() const {
    return phase == AuditPhase::awaiting_referee || phase == AuditPhase::awaiting_confirmation;
  }
  bool twins_agree() const { return phase == AuditPhase::twins_passed || phase == AuditPhase::awaiting_confirmation; }
  bool operator==(const Audit&) const = default;
};

// An AuditNote is a new entry for the audit log.
struct AuditNote {
  enum class Kind : uint8_t {
    doubted,
    disputed,
    replayed,
    passed,
    failed,
    unproven,
    rollback,
    probation,
    trusted,
    quarantined,
    banned
  };

  Kind kind = Kind::doubted;
  // The key is empty if the note is about no volunteer, and the unit is zero if it is about no unit.
  PublicKey volunteer;
  std::string detail;
  int64_t unit = 0;
};

constexpr auto enum_names(AuditNote::Kind /*tag*/) {
  return std::array{"doubted",  "disputed",  "replayed", "passed",      "failed", "unproven",
                    "rollback", "probation", "trusted",  "quarantined", "banned"};
}

}  // namespace lullwork
