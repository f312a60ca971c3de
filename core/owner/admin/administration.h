// Steers a project, from its folder or from afar with its key: pauses, extensions, invites and volunteers.
#pragma once

#include <vector>

#include "core/net/transport.h"
#include "core/protocol/messages/admin_messages.h"
#include "core/protocol/signing/key_chain.h"

namespace lullwork {

struct NewInvite {
  // With its secret, which the project does not keep and so cannot show again.
  Invite invite;
  InviteRecord record;
  bool invite_only = false;
  // Its limits have just closed the project to those who have no invite.
  bool became_invite_only = false;
};

struct Team {
  std::string name;
  int64_t members = 0;
  int64_t units = 0;
  int64_t earned_tokens = 0;
  int64_t pending_tokens = 0;
};

// For one thread at a time. Each call waits for the disk or the network, and throws an Error if it cannot be done.
class Administration {
 public:
  // Works whether or not the project is being served, by any process. A server obeys within a second.
  explicit Administration(const Path& folder);
  // The key file is a copy of the project's own project.key.
  Administration(const Invite& link, const Path& key_file, const TransportFactory& make_transport = curl_transport);

  Controls controls();
  // Volunteers are shown the reason.
  Controls pause(const std::string& reason = "");
  Controls resume();
  // By this many more, rounded up to a whole step.
  Controls extend(int64_t tokens);

  // Those who have had a unit or redeemed an invite stay in.
  Controls set_invite_only(bool invite_only);
  // Without a URL, the link has the address that was given or last served.
  NewInvite create_invite(const InviteTerms& terms, const std::string& public_url = "");
  // Oldest first.
  std::vector<InviteRecord> invites();
  // Those whom it has admitted stay in.
  InviteRecord revoke_invite(int64_t id);

  // Both have the most tokens first. A team does not count its banned members.
  std::vector<Person> volunteers();
  std::vector<Team> teams();
  // Any start of a key will do that only one volunteer's has.
  Person ban(const std::string& key);
  // It also ends a quarantine. Probation follows.
  Person unban(const std::string& key);
  // Its name and team are shown nowhere, whatever it changes them to.
  Person hide_name(const std::string& key);
  Person show_name(const std::string& key);
  // A referee's results settle audits, so name only a PC of your own.
  Person set_referee(const std::string& key, bool referee);
  // Oldest first. Of everybody, without a key.
  std::vector<AuditEntry> audit_log(const std::string& key = "");

  // To one of Controls::kept_rounds or Controls::undone_rounds.
  Controls roll_back(int64_t round);
  // Returns to where the project was before it was rolled back.
  Controls undo_rollback();

 private:
  std::function<OrderOutcome(const Order&)> send_;
  std::function<std::string()> origin_;
  KeyChain keys_;
};

}  // namespace lullwork
