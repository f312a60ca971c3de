// The ledger's record of what the owner has ordered: pauses, admission and invites.
#include "core/base/text/text.h"
#include "core/coordinator/ledger/ledger.h"

namespace lullwork {
namespace {

constexpr std::string_view invite_columns = "id, label, created, expires, max_uses, uses, revoked, trusted";

InviteRecord invite_from(const Row& row, int64_t now) {
  InviteRecord invite{row.integer(0),          row.text(1),    row.integer(2), row.optional_integer(3),
                      row.optional_integer(4), row.integer(5), "valid",        row.integer(7) != 0};
  if (invite.expires && now >= *invite.expires) invite.state = "expired";
  if (invite.max_uses && invite.uses >= *invite.max_uses) invite.state = "used_up";
  if (row.integer(6) != 0) invite.state = "revoked";
  return invite;
}

SqlValue or_null(const std::optional<int64_t>& number) { return number ? SqlValue(*number) : SqlValue(); }

}  // namespace

Rules Ledger::rules() const {
  const Row row = database_.query("SELECT paused, pause_reason, invite_only, orders FROM project").at(0);
  return {row.integer(0) != 0, row.text(1), row.integer(2) != 0, row.integer(3)};
}

void Ledger::set_paused(bool paused, const std::string& reason) {
  database_.execute("UPDATE project SET paused = ?, pause_reason = ?", {int64_t{paused}, reason});
}

void Ledger::set_invite_only(bool invite_only) {
  database_.execute("UPDATE project SET invite_only = ?", {int64_t{invite_only}});
}

void Ledger::count_order() { database_.execute("UPDATE project SET orders = orders + 1"); }

void Ledger::begin_epoch(int64_t least) {
  database_.execute("UPDATE project SET epoch = max(epoch + 1, ?1), first_unit = max(first_unit, ?1)", {least});
}

Controls Ledger::controls(const ProjectStatus& description) const {
  const ProjectRecord record = project();
  const Rules now = rules();
  Controls controls{description.state, now.paused, now.invite_only, 0, description.rounds, description.target_tokens};
  if (!record.method_state.empty()) {
    controls.round = record.progress.round;
    controls.rounds = record.progress.rounds;
    controls.target_tokens = record.progress.target_tokens;
  }
  for (const Row& row : database_.query("SELECT value FROM project, json_each(kept_rounds)"))
    controls.kept_rounds.push_back(row.integer(0));
  for (const Row& row : database_.query("SELECT value FROM project, json_each(undone_rounds)"))
    controls.undone_rounds.push_back(row.integer(0));
  if (record.served) controls.state = "training";
  if (now.paused) controls.state = "paused";
  if (record.progress.finished) controls.state = "finished";
  return controls;
}

InviteRecord Ledger::add_invite(const std::string& secret_hash, const InviteTerms& terms, int64_t now) {
  const std::string sql = formatted(
      "INSERT INTO invites (secret_hash, label, created, expires, max_uses, trusted, rehearsal) "
      "VALUES (?1, ?2, ?3, ?3 + ?4, ?5, ?6, ?7) RETURNING {}",
      invite_columns);
  return invite_from(database_
                         .query(sql, {secret_hash, terms.label, now, or_null(terms.seconds), or_null(terms.uses),
                                      int64_t{terms.trusted}, int64_t{terms.rehearsal}})
                         .at(0),
                     now);
}

std::optional<InviteRecord> Ledger::find_invite(const std::string& secret_hash, int64_t now) const {
  const std::optional<Row> row =
      database_.first(formatted("SELECT {} FROM invites WHERE secret_hash = ?", invite_columns), {secret_hash});
  return row ? std::optional(invite_from(*row, now)) : std::nullopt;
}

std::vector<InviteRecord> Ledger::invites(int64_t after_id, int64_t limit, int64_t now) const {
  std::vector<InviteRecord> found;
  for (const Row& row : database_.query(
           formatted("SELECT {} FROM invites WHERE id > ? ORDER BY id LIMIT ?", invite_columns), {after_id, limit})) {
    found.push_back(invite_from(row, now));
  }
  return found;
}

bool Ledger::revoke_invite(int64_t id) {
  return database_.first("UPDATE invites SET revoked = 1 WHERE id = ? RETURNING id", {id}).has_value();
}

void Ledger::use_invite(int64_t id, const std::string& volunteer) {
  database_.execute("UPDATE invites SET uses = uses + 1 WHERE id = ?", {id});
  database_.execute("UPDATE volunteers SET invite = ? WHERE key = ?", {id, volunteer});
}

}  // namespace lullwork
