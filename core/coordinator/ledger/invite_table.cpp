#include "core/coordinator/ledger/invite_table.h"

#include "core/base/text/text.h"
#include "core/coordinator/ledger/columns.h"

namespace lullwork {
namespace {

constexpr std::string_view invite_columns = "id, label, created, expires, max_uses, uses, revoked, trusted";

InviteRecord invite_from(const Row& row, int64_t now) {
  InviteRecord invite{.id = row.integer(0),
                      .label = row.text(1),
                      .created = row.integer(2),
                      .expires = row.optional_integer(3),
                      .max_uses = row.optional_integer(4),
                      .uses = row.integer(5),
                      .state = InviteState::valid,
                      .trusted = row.integer(7) != 0};
  if (invite.expires && now >= *invite.expires) invite.state = InviteState::expired;
  if (invite.max_uses && invite.uses >= *invite.max_uses) invite.state = InviteState::used_up;
  if (row.integer(6) != 0) invite.state = InviteState::revoked;
  return invite;
}

SqlValue or_null(const std::optional<int64_t>& number) { return number ? SqlValue(*number) : SqlValue(); }

}  // namespace

InviteRecord InviteTable::add(const Hash& secret_hash, const InviteTerms& terms, int64_t now) {
  const std::string sql = formatted(
      "INSERT INTO invites (secret_hash, label, created, expires, max_uses, trusted, rehearsal) "
      "VALUES (?1, ?2, ?3, ?3 + ?4, ?5, ?6, ?7) RETURNING {}",
      invite_columns);
  const std::vector<Row> added =
      database_.query(sql, {secret_hash, terms.label, now, or_null(terms.seconds), or_null(terms.uses),
                            int64_t{terms.trusted}, int64_t{terms.rehearsal}});
  return invite_from(added.at(0), now);
}

std::optional<InviteRecord> InviteTable::find(const Hash& secret_hash, int64_t now) const {
  const std::optional<Row> row =
      database_.first(formatted("SELECT {} FROM invites WHERE secret_hash = ?", invite_columns), {secret_hash});
  return row ? std::optional(invite_from(*row, now)) : std::nullopt;
}

std::vector<InviteRecord> InviteTable::after(int64_t id, int64_t limit, int64_t now) const {
  const std::string sql = formatted("SELECT {} FROM invites WHERE id > ? ORDER BY id LIMIT ?", invite_columns);
  std::vector<InviteRecord> found;
  for (const Row& row : database_.query(sql, {id, limit})) found.push_back(invite_from(row, now));
  return found;
}

bool InviteTable::revoke(int64_t id) {
  return database_.first("UPDATE invites SET revoked = 1 WHERE id = ? RETURNING id", {id}).has_value();
}

void InviteTable::use(int64_t id, const PublicKey& volunteer) {
  database_.execute("UPDATE invites SET uses = uses + 1 WHERE id = ?", {id});
  database_.execute("UPDATE volunteers SET invite = ? WHERE key = ?", {id, volunteer});
}

std::vector<PublicKey> InviteTable::rehearsal_volunteers() const {
  return first_column(
      database_.query("SELECT key FROM volunteers WHERE invite IN (SELECT id FROM invites WHERE rehearsal)"),
      &Row::key);
}

void InviteTable::remove_rehearsal_invites() { database_.execute("DELETE FROM invites WHERE rehearsal"); }

}  // namespace lullwork
