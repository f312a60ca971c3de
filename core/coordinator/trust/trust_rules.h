// TrustRules say how far a project checks its volunteers.
#pragma once

#include <cstdint>

namespace lullwork {

struct TrustRules {
  // Without checks, every result is aggregated and earns its credit at once.
  bool checks = false;
  // A newcomer must pass this many audits to become trusted.
  int64_t probation_units = 3;
  // This fraction of the trusted volunteers' units is audited.
  double audit_share = 0.06;
  // All newcomers together get this fraction of a round, while enough trusted volunteers are at work.
  double newcomers_share = 0.33;
  // The server's own trainer spends at most this long on one replay.
  double replay_seconds = 600;
  // An audit waits this long for a referee.
  double referee_hours = 24;
  double quarantine_hours = 24;
  // True if a delta that points another way than the rest of its round is doubted.
  bool by_direction = true;
};

}  // namespace lullwork
