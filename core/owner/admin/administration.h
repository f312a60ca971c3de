// An Administration pauses and extends a project, and manages its invites and volunteers. It works on the project's
// folder, or over the network with the project's key.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/net/transport.h"
#include "core/protocol/messages/admin_messages.h"
#include "core/protocol/signing/key_chain.h"

namespace lullwork {

struct NewInvite {
  // This includes the secret, which the project does not store and so cannot show again.
  Invite invite;
  InviteRecord record;
  bool invite_only = false;
  // True if this invite's limits have just made the project invite-only.
  bool became_invite_only = false;
};

struct Team {
  std::string name;
  int64_t members = 0;
  int64_t units = 0;
  int64_t earned_tokens = 0;
  int64_t pending_tokens = 0;
};

// Only one thread at a time may use an Administration. Each call waits for the disk or the network, and throws an Error
// if it fails.
class Administration {
 public:
  // This form works whether or not any process is serving the project. A running server follows a change within a
  // second.
  explicit Administration(const Path& folder);
  // This form talks to the project's server. The key file is a copy of the project's own project.key.
  Administration(const Invite& link, const Path& key_file, const TransportFactory& make_transport = curl_transport);

  ProjectControls controls();
  // Volunteers are shown the reason.
  ProjectControls pause(const std::string& reason = "");
  ProjectControls resume();
  // Raises the target by this many tokens, rounded up to a whole step.
  ProjectControls extend(int64_t tokens);
  // Ends the project with the rounds that it has. Units under way are dropped.
  ProjectControls finish();
  // Begins the open round again, after the project's folder has got new data.
  ProjectControls use_added_data();

  // Volunteers who have had a unit or redeemed an invite stay in the project.
  ProjectControls set_invite_only(bool invite_only);
  // Without a URL, the link has the address that the constructor was given, or at which the folder was last served.
  NewInvite create_invite(const InviteTerms& terms, const std::string& public_url = "");
  // Returns the oldest invite first.
  std::vector<InviteRecord> invites();
  // Volunteers whom the invite has already admitted stay in the project.
  InviteRecord revoke_invite(int64_t id);

  // These two are sorted by earned tokens, with the most first. A team does not count its banned members.
  std::vector<VolunteerRecord> volunteers();
  std::vector<Team> teams();
  // The calls below accept any prefix of a key that matches only one volunteer.
  VolunteerRecord ban(const std::string& key_prefix);
  // Ends a ban or a quarantine, and puts the volunteer on probation.
  VolunteerRecord unban(const std::string& key_prefix);
  // Hides the volunteer's name and team everywhere, even if the volunteer changes them later.
  VolunteerRecord hide_name(const std::string& key_prefix);
  VolunteerRecord show_name(const std::string& key_prefix);
  // A referee's results settle audits, so name only a PC of your own.
  VolunteerRecord set_referee(const std::string& key_prefix, bool referee);
  // Returns the oldest entry first. Without a key, the log covers all volunteers.
  std::vector<AuditEntry> audit_log(const std::string& key_prefix = "");

  // The round must be among the controls' `kept_rounds` or `undone_rounds`.
  ProjectControls roll_back(int64_t round);
  // Returns to where the project was before it was rolled back.
  ProjectControls undo_rollback();

 private:
  std::function<AdminResult(const AdminCommand&)> send_;
  std::function<std::string()> default_origin_;
  KeyChain key_chain_;
};

}  // namespace lullwork
