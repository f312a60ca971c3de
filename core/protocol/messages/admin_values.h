// These types hold what an owner sees of a project's admission, invites and volunteers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/hex_id.h"
#include "core/protocol/states.h"

namespace lullwork {

// This limits an invite's label and the reason for a pause.
constexpr size_t max_note_bytes = 200;
constexpr int64_t max_invite_seconds = int64_t{3650} * 86400;
constexpr int64_t max_invite_uses = 1'000'000'000;
constexpr int64_t max_project_tokens = 100'000'000'000'000;

// ProjectControls is the part of a project's state that its owner can change.
struct ProjectControls {
  ProjectState state = ProjectState::unknown;
  // A finished project may be paused too, and then waits once it is extended.
  bool paused = false;
  bool invite_only = false;
  int64_t round = 0;
  int64_t rounds = 0;
  int64_t target_tokens = 0;
  // The project can roll back to these rounds.
  std::vector<int64_t> kept_rounds;
  // A rollback has set these later rounds aside, oldest first. The project can return to them until it publishes a
  // round.
  std::vector<int64_t> undone_rounds;
};

struct InviteTerms {
  // Only the owner sees the label.
  std::string label;
  // The invite expires after so many seconds or uses. Without these two it has no limit.
  std::optional<int64_t> seconds;
  std::optional<int64_t> uses;
  // Whoever redeems a trusted invite skips probation.
  bool trusted = false;
  // Whoever redeems such an invite is removed from the project when the rehearsal ends. This flag is never sent over
  // the network.
  bool rehearsal = false;
};

struct InviteRecord {
  int64_t id = 0;
  std::string label;
  // These two are Unix times by the server's clock.
  int64_t created = 0;
  std::optional<int64_t> expires;
  std::optional<int64_t> max_uses;
  // This counts the volunteers that the invite has admitted.
  int64_t uses = 0;
  InviteState state = InviteState::unknown;
  bool trusted = false;
};

struct VolunteerRecord {
  PublicKey key;
  // The name is the first digits of the key if the volunteer gave none or the owner has hidden it.
  std::string name;
  std::string team;
  int64_t units = 0;
  int64_t earned_tokens = 0;
  // These tokens are in units that are leased now, or whose credit is still pending.
  int64_t pending_tokens = 0;
  bool banned = false;
  // True if the owner has hidden the volunteer's name and team.
  bool name_hidden = false;
  // This is the id of the invite that admitted the volunteer.
  std::optional<int64_t> invite;
  Standing standing = Standing::unknown;
  bool referee = false;
  // True if the volunteer holds a unit now.
  bool at_work = false;
};

// An AuditEntry is one line of the audit log.
struct AuditEntry {
  int64_t id = 0;
  // This is a Unix time.
  int64_t time = 0;
  std::string event;
  // The key is empty if the entry is about no volunteer, and the unit is zero if it is about no unit.
  PublicKey volunteer;
  int64_t unit = 0;
  int64_t round = 0;
  int64_t tokens = 0;
  std::string detail;
};

}  // namespace lullwork
