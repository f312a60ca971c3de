#include "core/owner/admin/administration.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/json.h"
#include "core/coordinator/trash.h"
#include "core/crypto/sha256.h"
#include "core/owner/host/hosted_project.h"
#include "core/owner/admin/remote_orders.h"
#include "core/base/text/plain_text.h"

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

std::string checked_key(const std::string& given) {
  std::string key = lower_case(trimmed(given));
  if (key.empty() || key.size() > 64 || key.find_first_not_of("0123456789abcdef") != std::string::npos) {
    fail<UsageError>("\"{}\" is not the start of a volunteer's key. See lullwork volunteers.",
                     printable(given.substr(0, 80)));
  }
  return key;
}

}  // namespace

Administration::Administration(const Path& folder) : origin_([folder] { return origin_for_links(folder); }) {
  const ProjectSetup setup = ProjectFolder(folder).setup(log_nowhere);
  keys_ = setup.succession;
  // SQLite puts its transactions in order with those of a server, so it needs no lock on the folder.
  send_ = [setup, folder](const Order& order) {
    OrderOutcome outcome = Coordinator(setup, Coordinator::Role::visitor).obey(order, 0);
    empty_trash(setup.blobs);
    outcome.controls.state = ProjectFolder::state_as_seen(folder, outcome.controls.state);
    return outcome;
  };
}

Administration::Administration(const Invite& link, const Path& key_file, const TransportFactory& make_transport)
    : origin_([origin = link.origin] { return origin; }), keys_(load_succession(key_file)) {
  SigningKey key = SigningKey::load(key_file);
  if (keys_.name() != link.project_key)
    fail("{} is not this project's key. Give the project.key from the project's own folder.", key_file.string());
  const auto server = std::make_shared<RemoteOrders>(link.origin, std::move(key), make_transport);
  send_ = [server](const Order& order) { return server->send(order); };
}

Controls Administration::controls() { return send_(order::Look{}).controls; }

Controls Administration::pause(const std::string& reason) {
  return send_(order::SetPaused{true, checked_note(reason, "reason")}).controls;
}

Controls Administration::resume() { return send_(order::SetPaused{false}).controls; }

Controls Administration::extend(int64_t tokens) {
  if (tokens < 1 || tokens > max_project_tokens)
    fail<UsageError>("An extension has from 1 to {} tokens.", with_commas(max_project_tokens));
  return send_(order::Extend{tokens}).controls;
}

Controls Administration::set_invite_only(bool invite_only) { return send_(order::SetAdmission{invite_only}).controls; }

NewInvite Administration::create_invite(const InviteTerms& terms, const std::string& public_url) {
  if (terms.seconds && (*terms.seconds < 1 || *terms.seconds > max_invite_seconds))
    fail<UsageError>("An invite lasts from a second to {} days.", with_commas(max_invite_seconds / 86400));
  if (terms.uses && (*terms.uses < 1 || *terms.uses > max_invite_uses))
    fail<UsageError>("An invite has from 1 to {} uses.", with_commas(max_invite_uses));
  Invite invite = keys_.invite_at(public_url.empty() ? origin_() : parse_origin(public_url));
  invite.secret = to_hex(secure_random_bytes(invite_secret_bytes));
  const OrderOutcome outcome = send_(order::AddInvite{
      sha256(invite.secret),
      {checked_note(terms.label, "label"), terms.seconds, terms.uses, terms.trusted, terms.rehearsal}});
  return {invite, outcome.invites.at(0), outcome.controls.invite_only, outcome.became_invite_only};
}

std::vector<InviteRecord> Administration::invites() {
  std::vector<InviteRecord> all;
  while (true) {
    const std::vector<InviteRecord> page = send_(order::ListInvites{all.empty() ? 0 : all.back().id}).invites;
    all.insert(all.end(), page.begin(), page.end());
    if (std::ssize(page) < page_items) return all;
  }
}

InviteRecord Administration::revoke_invite(int64_t id) { return send_(order::RevokeInvite{id}).invites.at(0); }

std::vector<Person> Administration::volunteers() {
  std::vector<Person> all;
  for (bool more = true; more;) {
    const std::vector<Person> page = send_(order::ListVolunteers{all.empty() ? "" : all.back().key}).volunteers;
    all.insert(all.end(), page.begin(), page.end());
    more = std::ssize(page) == page_items;
  }
  std::ranges::stable_sort(all, std::greater(), &Person::earned_tokens);
  return all;
}

std::vector<Team> Administration::teams() {
  std::map<std::string, Team> by_name;
  for (const Person& person : volunteers()) {
    if (person.team.empty() || person.banned) continue;
    Team& team = by_name.try_emplace(lower_case(person.team), Team{person.team}).first->second;
    ++team.members;
    team.units += person.units;
    team.earned_tokens += person.earned_tokens;
    team.pending_tokens += person.pending_tokens;
  }
  std::vector<Team> all;
  all.reserve(by_name.size());
  for (auto& [name, team] : by_name) all.push_back(std::move(team));
  std::ranges::stable_sort(all, std::greater(), &Team::earned_tokens);
  return all;
}

Person Administration::ban(const std::string& key) {
  return send_(order::SetBanned{checked_key(key), true}).volunteers.at(0);
}

Person Administration::unban(const std::string& key) {
  return send_(order::SetBanned{checked_key(key), false}).volunteers.at(0);
}

Person Administration::hide_name(const std::string& key) {
  return send_(order::SetNameHidden{checked_key(key), true}).volunteers.at(0);
}

Person Administration::show_name(const std::string& key) {
  return send_(order::SetNameHidden{checked_key(key), false}).volunteers.at(0);
}

Person Administration::set_referee(const std::string& key, bool referee) {
  return send_(order::SetReferee{checked_key(key), referee}).volunteers.at(0);
}

std::vector<AuditEntry> Administration::audit_log(const std::string& key) {
  std::vector<AuditEntry> all;
  while (true) {
    const std::vector<AuditEntry> page =
        send_(order::ListAudits{all.empty() ? 0 : all.back().id, key.empty() ? "" : checked_key(key)}).audits;
    all.insert(all.end(), page.begin(), page.end());
    if (std::ssize(page) < page_items) return all;
  }
}

Controls Administration::roll_back(int64_t round) { return send_(order::RollBack{round}).controls; }

Controls Administration::undo_rollback() {
  const std::vector<int64_t> undone = controls().undone_rounds;
  if (undone.empty()) fail("There is no rollback to undo. One can be undone only until the next round is published.");
  return roll_back(undone.back());
}

}  // namespace lullwork
