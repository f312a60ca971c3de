// An owner's orders to a project, and their answers. Both are signed with the project's own key.
#pragma once

#include <variant>
#include <vector>

#include "core/crypto/ed25519.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

constexpr const char* challenge_route = "/v1/admin/challenge";
constexpr const char* order_route = "/v1/admin/order";
// Of a list, in one answer.
constexpr int64_t page_items = 2000;

namespace order {

struct Look {};

struct SetPaused {
  bool paused = false;
  // Volunteers are shown it.
  std::string reason;
};

struct Extend {
  int64_t tokens = 0;
};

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

// In these, any start of a key will do that only one volunteer's has.
struct SetBanned {
  PublicKey key;
  bool banned = false;
};
struct SetNameHidden {
  PublicKey key;
  bool hidden = false;
};

// A whole key may also be that of a PC that has not joined yet.
struct SetReferee {
  PublicKey key;
  bool referee = false;
};
// Of everybody, without a key.
struct ListAudits {
  int64_t after_id = 0;
  PublicKey key;
};

struct RollBack {
  int64_t round = 0;
};

struct ListVolunteers {
  PublicKey after_key;
};

}  // namespace order

using Order = std::variant<order::Look, order::SetPaused, order::Extend, order::SetAdmission, order::AddInvite,
                           order::RevokeInvite, order::ListInvites, order::SetBanned, order::SetNameHidden,
                           order::ListVolunteers, order::SetReferee, order::ListAudits, order::RollBack>;

struct OrderOutcome {
  // Afterwards.
  Controls controls;
  // The one that the order was about, or a page in the order of ids or keys.
  std::vector<InviteRecord> invites;
  std::vector<Person> volunteers;
  // A new invite's limits have closed the project to those who have none.
  bool became_invite_only = false;
  std::vector<AuditEntry> audits;
};

struct SignedOrder {
  // The server's, which is good for one order, so that none can be replayed.
  std::string challenge;
  // The owner's, which ties the answer to the order. An order that is sent again keeps it.
  std::string nonce;
  Order order;
};

// Serves as a challenge or a nonce.
std::string random_token();

std::string sign_challenge(const SigningKey& project, const std::string& challenge);
std::string open_challenge(const PublicKey& envelope, const std::string& project);

std::string sign(const SigningKey& owner, const PublicKey& project, const SignedOrder& order);
// Refuses an order that any key but the project's has signed.
SignedOrder open_order(std::string_view envelope, const PublicKey& project);

std::string sign(const SigningKey& project, const std::string& nonce, const OrderOutcome& outcome);
OrderOutcome open_outcome(std::string_view envelope, const PublicKey& project, const std::string& nonce);

}  // namespace lullwork
