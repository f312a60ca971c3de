#include "core/owner/admin/administration.h"

#include <algorithm>
#include <map>

#include "core/base/binary.h"
#include "core/base/text/plain_text.h"
#include "core/coordinator/trash.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/remote_admin.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

std::string origin_for_links(const Path& folder) {
  if (const std::optional<std::string> origin = last_served_origin(folder)) return *origin;
  fail("{} has not been served yet, so a link has no address. Serve it first, or give --public-url.", folder.string());
}

std::string checked_note(const std::string& text, std::string_view what) {
  if (text.size() > max_note_bytes)
    fail<UsageError>("The {} has {} bytes, and may have {} at most.", what, text.size(), max_note_bytes);
  return plain_name(text, max_note_bytes);
}

std::string checked_key_prefix(const std::string& given) {
  std::string key = lower_case(trimmed(given));
  if (key.empty() || key.size() > 64 || key.find_first_not_of("0123456789abcdef") != std::string::npos) {
    fail<UsageError>("\"{}\" is not the start of a volunteer's key. See lullwork volunteers.",
                     printable(given.substr(0, 80)));
  }
  return key;
}

// Collects every page of a list. `next_page` gets the last item so far, or an empty item at the start.
template <class Item, class NextPage>
std::vector<Item> all_pages(const NextPage& next_page) {
  std::vector<Item> all;
  while (true) {
    const std::vector<Item> page = next_page(all.empty() ? Item() : all.back());
    all.insert(all.end(), page.begin(), page.end());
    if (std::ssize(page) < admin_page_size) return all;
  }
}

}  // namespace

Administration::Administration(const Path& folder) : default_origin_([folder] { return origin_for_links(folder); }) {
  const ProjectSetup setup = ProjectFolder(folder).setup(log_nowhere);
  key_chain_ = setup.key_chain;
  // SQLite serialises these transactions with a server's, so the folder need not be locked.
  send_ = [setup, folder](const AdminCommand& command) {
    AdminResult result = Coordinator(setup, Coordinator::Role::admin).execute(command, 0);
    empty_trash(setup.blobs);
    result.controls.state = ProjectFolder::state_as_seen(folder, result.controls.state);
    return result;
  };
}

Administration::Administration(const Invite& link, const Path& key_file, const TransportFactory& make_transport)
    : default_origin_([origin = link.origin] { return origin; }), key_chain_(load_key_chain(key_file)) {
  SigningKey key = SigningKey::load(key_file);
  if (key_chain_.name() != link.project_key)
    fail("{} is not this project's key. Give the project.key from the project's own folder.", key_file.string());
  const auto server = std::make_shared<RemoteAdmin>(link.origin, std::move(key), make_transport);
  send_ = [server](const AdminCommand& command) { return server->send(command); };
}

ProjectControls Administration::controls() { return send_(admin::GetControls{}).controls; }

ProjectControls Administration::pause(const std::string& reason) {
  return send_(admin::SetPaused{true, checked_note(reason, "reason")}).controls;
}

ProjectControls Administration::resume() { return send_(admin::SetPaused{false}).controls; }

ProjectControls Administration::extend(int64_t tokens) {
  if (tokens < 1 || tokens > max_project_tokens)
    fail<UsageError>("An extension must add from 1 to {} tokens.", with_commas(max_project_tokens));
  return send_(admin::Extend{tokens}).controls;
}

ProjectControls Administration::finish() { return send_(admin::Finish{}).controls; }

ProjectControls Administration::use_added_data() { return send_(admin::UseAddedData{}).controls; }

ProjectControls Administration::set_invite_only(bool invite_only) {
  return send_(admin::SetAdmission{invite_only}).controls;
}

NewInvite Administration::create_invite(const InviteTerms& terms, const std::string& public_url) {
  if (terms.seconds && (*terms.seconds < 1 || *terms.seconds > max_invite_seconds))
    fail<UsageError>("An invite lasts from a second to {} days.", with_commas(max_invite_seconds / 86400));
  if (terms.uses && (*terms.uses < 1 || *terms.uses > max_invite_uses))
    fail<UsageError>("An invite has from 1 to {} uses.", with_commas(max_invite_uses));
  Invite invite = key_chain_.invite_at(public_url.empty() ? default_origin_() : parse_origin(public_url));
  invite.secret = to_hex(secure_random_bytes(invite_secret_bytes));
  const AdminResult result = send_(admin::AddInvite{
      sha256(invite.secret),
      {checked_note(terms.label, "label"), terms.seconds, terms.uses, terms.trusted, terms.rehearsal}});
  return {invite, result.invites.at(0), result.controls.invite_only, result.became_invite_only};
}

std::vector<InviteRecord> Administration::invites() {
  return all_pages<InviteRecord>([&](const InviteRecord& last) { return send_(admin::ListInvites{last.id}).invites; });
}

InviteRecord Administration::revoke_invite(int64_t id) { return send_(admin::RevokeInvite{id}).invites.at(0); }

std::vector<VolunteerRecord> Administration::volunteers() {
  std::vector<VolunteerRecord> all = all_pages<VolunteerRecord>(
      [&](const VolunteerRecord& last) { return send_(admin::ListVolunteers{last.key}).volunteers; });
  std::ranges::stable_sort(all, std::greater(), &VolunteerRecord::earned_tokens);
  return all;
}

std::vector<Team> Administration::teams() {
  std::map<std::string, Team> by_name;
  for (const VolunteerRecord& volunteer : volunteers()) {
    if (volunteer.team.empty() || volunteer.banned) continue;
    Team& team = by_name.try_emplace(lower_case(volunteer.team), Team{volunteer.team}).first->second;
    ++team.members;
    team.units += volunteer.units;
    team.earned_tokens += volunteer.earned_tokens;
    team.pending_tokens += volunteer.pending_tokens;
  }
  std::vector<Team> all;
  all.reserve(by_name.size());
  for (auto& [name, team] : by_name) all.push_back(std::move(team));
  std::ranges::stable_sort(all, std::greater(), &Team::earned_tokens);
  return all;
}

VolunteerRecord Administration::ban(const std::string& key_prefix) {
  return send_(admin::SetBanned{checked_key_prefix(key_prefix), true}).volunteers.at(0);
}

VolunteerRecord Administration::unban(const std::string& key_prefix) {
  return send_(admin::SetBanned{checked_key_prefix(key_prefix), false}).volunteers.at(0);
}

VolunteerRecord Administration::hide_name(const std::string& key_prefix) {
  return send_(admin::SetNameHidden{checked_key_prefix(key_prefix), true}).volunteers.at(0);
}

VolunteerRecord Administration::show_name(const std::string& key_prefix) {
  return send_(admin::SetNameHidden{checked_key_prefix(key_prefix), false}).volunteers.at(0);
}

VolunteerRecord Administration::set_referee(const std::string& key_prefix, bool referee) {
  return send_(admin::SetReferee{checked_key_prefix(key_prefix), referee}).volunteers.at(0);
}

std::vector<AuditEntry> Administration::audit_log(const std::string& key_prefix) {
  const std::string prefix = key_prefix.empty() ? "" : checked_key_prefix(key_prefix);
  return all_pages<AuditEntry>(
      [&](const AuditEntry& last) { return send_(admin::ListAudits{last.id, prefix}).audits; });
}

ProjectControls Administration::roll_back(int64_t round) { return send_(admin::RollBack{round}).controls; }

ProjectControls Administration::undo_rollback() {
  const std::vector<int64_t> undone = controls().undone_rounds;
  if (undone.empty()) fail("There is no rollback to undo. One can be undone only until the next round is published.");
  return roll_back(undone.back());
}

}  // namespace lullwork
