// What an owner sees of a project's admission, invites and volunteers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/hex_id.h"

namespace lullwork {

// Of an invite's label and of the reason for a pause.
constexpr size_t max_note_bytes = 200;
constexpr int64_t max_invite_seconds = int64_t{3650} * 86400;
constexpr int64_t max_invite_uses = 1'000'000'000;
constexpr int64_t max_project_tokens = 100'000'000'000'000;

// Where a project stands, as far as its owner steers it.
struct Controls {
  // As in its status.
  std::string state;
  // A finished project may be paused too, and then waits once it is extended.
  bool paused = false;
  bool invite_only = false;
  int64_t round = 0;
  int64_t rounds = 0;
  int64_t target_tokens = 0;
  // To which it can roll back.
  std::vector<int64_t> kept_rounds;
  // The later rounds that a rollback has set aside, oldest first. It can return to them until it publishes a round.
  std::vector<int64_t> undone_rounds;
};

struct InviteTerms {
  // For the owner alone.
  std::string label;
  // From now. Without these two it has no limit.
  std::optional<int64_t> seconds;
  std::optional<int64_t> uses;
  // Whoever redeems it skips probation.
  bool trusted = false;
  // Whoever redeems it is removed from the project when the rehearsal ends. This is never sent over the network.
  bool rehearsal = false;
};

struct InviteRecord {
  int64_t id = 0;
  std::string label;
  // Unix times, by the server's clock.
  int64_t created = 0;
  std::optional<int64_t> expires;
  std::optional<int64_t> max_uses;
  // The volunteers that it has admitted.
  int64_t uses = 0;
  // "valid", "expired", "used_up" or "revoked".
  std::string state;
  bool trusted = false;
};

struct Person {
  PublicKey key;
  // The first digits of the key, for one who gave no name or whose name is hidden.
  std::string name;
  std::string team;
  int64_t units = 0;
  int64_t earned_tokens = 0;
  // In units that are out now, or that wait for their verdict.
  int64_t pending_tokens = 0;
  bool banned = false;
  // The owner has hidden its name and its team.
  bool name_hidden = false;
  // The id of the invite that admitted it.
  std::optional<int64_t> invite;
  // "probation", "trusted", "quarantined" or "banned".
  std::string standing;
  bool referee = false;
  // It holds a unit now.
  bool at_work = false;
};

// A line of the audit log.
struct AuditEntry {
  int64_t id = 0;
  // Unix time.
  int64_t time = 0;
  std::string event;
  // Empty, and zero, where it is about no volunteer or no unit.
  PublicKey volunteer;
  int64_t unit = 0;
  int64_t round = 0;
  int64_t tokens = 0;
  std::string detail;
};

}  // namespace lullwork
