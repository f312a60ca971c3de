// These are the states that the protocol's messages carry, each with its names on the wire. A later Lullwork may add
// values, so a reader turns any other name into `unknown` and does not refuse the message.
#pragma once

#include "core/base/enum_names.h"

namespace lullwork {

// A server never says `stopped`. A project's folder says it while no server trains the project.
enum class ProjectState : uint8_t { not_started, training, paused, finished, stopped, unknown };
constexpr auto enum_names(ProjectState /*tag*/) {
  return std::array{"new", "training", "paused", "finished", "stopped", "unknown"};
}

// A stranger is admitted for good, on probation, by its first unit or by an invite.
enum class Standing : uint8_t { stranger, probation, trusted, quarantined, banned, unknown };
constexpr auto enum_names(Standing /*tag*/) {
  return std::array{"stranger", "probation", "trusted", "quarantined", "banned", "unknown"};
}

// A unit's credit is pending until the project's checks have settled it.
enum class CreditState : uint8_t { earned, pending, voided, unknown };
constexpr auto enum_names(CreditState /*tag*/) { return std::array{"earned", "pending", "void", "unknown"}; }

enum class InviteState : uint8_t { valid, expired, used_up, revoked, unknown };
constexpr auto enum_names(InviteState /*tag*/) {
  return std::array{"valid", "expired", "used_up", "revoked", "unknown"};
}

// A search's winning merge is compared with the uniform average, the base model and each parent.
enum class ContenderRole : uint8_t { winner, average, base, parent, unknown };
constexpr auto enum_names(ContenderRole /*tag*/) {
  return std::array{"winner", "average", "base", "parent", "unknown"};
}

}  // namespace lullwork
