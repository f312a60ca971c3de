// These are the commands with which an owner administers a project, and their results. Both are signed with the
// project's own key. On the wire they are called "order" and "outcome".
#pragma once

#include <variant>
#include <vector>

#include "core/crypto/ed25519.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

constexpr const char* challenge_route = "/v1/admin/challenge";
constexpr const char* admin_command_route = "/v1/admin/order";
// One result holds at most this many items of a list.
constexpr int64_t admin_page_size = 2000;

namespace admin {

struct GetControls {};

struct SetPaused {
  bool paused = false;
  // Volunteers are shown the reason.
  std::string reason;
};

struct Extend {
  int64_t tokens = 0;
};

// Ends the project with the rounds that it has.
struct Finish {};

// Says that the project's folder has new data, from which the open round begins again.
struct UseAddedData {};

struct SetAdmission {
  bool invite_only = false;
};

// The secret itself stays with the owner.
struct AddInvite {
  Hash secret_hash;
  InviteTerms terms;
};

struct RevokeInvite {
  int64_t id = 0;
};

struct ListInvites {
  int64_t after_id = 0;
};

// These commands accept any prefix of a key that matches only one volunteer.
struct SetBanned {
  std::string key_prefix;
  bool banned = false;
};

struct SetNameHidden {
  std::string key_prefix;
  bool hidden = false;
};

// A whole key may also belong to a PC that has not joined yet.
struct SetReferee {
  std::string key_prefix;
  bool referee = false;
};

// With an empty prefix, this command lists the audits of all volunteers.
struct ListAudits {
  int64_t after_id = 0;
  std::string key_prefix;
};

struct RollBack {
  int64_t round = 0;
};

struct ListVolunteers {
  PublicKey after_key;
};

}  // namespace admin

using AdminCommand =
    std::variant<admin::GetControls, admin::SetPaused, admin::Extend, admin::SetAdmission, admin::AddInvite,
                 admin::RevokeInvite, admin::ListInvites, admin::SetBanned, admin::SetNameHidden, admin::ListVolunteers,
                 admin::SetReferee, admin::ListAudits, admin::RollBack, admin::Finish, admin::UseAddedData>;

struct AdminResult {
  // These are the controls after the command has run.
  ProjectControls controls;
  // Each list holds the item that the command was about, or a page in the order of ids or keys.
  std::vector<InviteRecord> invites;
  std::vector<VolunteerRecord> volunteers;
  // True if a new invite's limits have closed the project to those who have no invite.
  bool became_invite_only = false;
  std::vector<AuditEntry> audits;
};

struct SignedAdminCommand {
  // The server issues the challenge. It is good for one command, so no command can be replayed.
  std::string challenge;
  // The owner chooses the nonce, which ties the result to the command. A command that is sent again keeps it.
  std::string nonce;
  AdminCommand command;
};

// Returns random digits for a challenge or a nonce.
std::string random_token();

std::string sign_challenge(const SigningKey& project, const std::string& challenge);
std::string open_challenge(std::string_view envelope, const PublicKey& project);

std::string sign(const SigningKey& owner, const PublicKey& project, const SignedAdminCommand& signed_command);
// Refuses a command that any key but the project's has signed.
SignedAdminCommand open_admin_command(std::string_view envelope, const PublicKey& project);

std::string sign(const SigningKey& project, const std::string& nonce, const AdminResult& result);
AdminResult open_admin_result(std::string_view envelope, const PublicKey& project, const std::string& nonce);

}  // namespace lullwork
