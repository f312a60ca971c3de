// How far a project checks its volunteers.
#pragma once

#include <cstdint>

namespace lullwork {

struct TrustRules {
  // Without checks, every result is folded and earns at once.
  bool checks = false;
  // The audits that a newcomer must pass.
  int64_t probation_units = 3;
  // Of a trusted volunteer's units.
  double audit_share = 0.06;
  // Of a round, while enough trusted volunteers are at work.
  double newcomers_share = 0.33;
  // The longest that the server's own trainer spends on one replay.
  double replay_seconds = 600;
  // How long an audit waits for a referee.
  double referee_hours = 24;
  double quarantine_hours = 24;
  // A delta that points another way than the rest of its round is doubted.
  bool by_direction = true;
};

}  // namespace lullwork
