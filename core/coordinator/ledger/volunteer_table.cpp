#include "core/coordinator/ledger/volunteer_table.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr std::string_view ranked_volunteers =
    "SELECT key, shown_name, shown_team, tokens, band FROM volunteers WHERE banned = 0 AND tokens > 0";

// The row must come from `ranked_volunteers`.
LeaderboardEntry leaderboard_entry_from(const Row& row, int64_t rank) {
  return {rank, shown_name(row.text(1), row.key(0)), row.text(2), row.integer(3)};
}

// The entries must come with the most tokens first.
std::vector<LeaderboardEntry> with_ranks(std::vector<LeaderboardEntry> entries) {
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    const bool tied = i > 0 && entries[i - 1].tokens == entries[i].tokens;
    entries[i].rank = tied ? entries[i - 1].rank : i + 1;
  }
  return entries;
}

}  // namespace

void VolunteerTable::change(std::string_view sql, const std::vector<SqlValue>& values) {
  const auto add_to_team = [&](int64_t sign) {
    if (const auto row = database_.first("SELECT credited_team, tokens FROM volunteers WHERE key = ?", {values.at(0)}))
      teams_.add_tokens(row->text(0), sign * row->integer(1));
  };
  add_to_team(-1);
  database_.execute(sql, values);
  add_to_team(1);
}

void VolunteerTable::add_credit(const PublicKey& volunteer, int64_t tokens) {
  database_.execute("INSERT OR IGNORE INTO volunteers (key) VALUES (?)", {volunteer});
  const char* const sql =
      "UPDATE volunteers SET units = units + 1, tokens = tokens + ?2 WHERE key = ?1 RETURNING units = 1, credited_team";
  const Row row = database_.query(sql, {volunteer, tokens}).at(0);
  database_.execute(
      "UPDATE project SET earners = earners + ?, earned_units = earned_units + 1, earned_tokens = earned_tokens + ?",
      {row.integer(0), tokens});
  teams_.add_tokens(row.text(1), tokens);
}

bool VolunteerTable::excuse_repeat(const PublicKey& volunteer) {
  const char* const sql =
      "UPDATE volunteers SET repeats = repeats + 1 WHERE key = ? AND 10 * repeats <= units RETURNING 1";
  return !database_.query(sql, {volunteer}).empty();
}

void VolunteerTable::remove(const PublicKey& volunteer) {
  database_.execute(
      "UPDATE project SET earners = earners - (units > 0), earned_units = earned_units - units, "
      "earned_tokens = earned_tokens - volunteers.tokens FROM volunteers WHERE key = ?",
      {volunteer});
  // Clearing the tokens takes the volunteer out of its team and its band.
  change("UPDATE volunteers SET tokens = 0 WHERE key = ?", {volunteer});
  database_.execute("DELETE FROM volunteers WHERE key = ?", {volunteer});
}

std::optional<Profile> VolunteerTable::profile_of(const PublicKey& volunteer) const {
  const std::optional<Row> row =
      database_.first("SELECT name, team, revision FROM volunteers WHERE key = ?", {volunteer});
  if (!row) return std::nullopt;
  return Profile{row->text(0), row->text(1), row->integer(2)};
}

void VolunteerTable::save_profile(const PublicKey& volunteer, const Profile& profile) {
  change(
      "INSERT INTO volunteers (key, name, team, revision) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET name = ?2, team = ?3, revision = ?4",
      {volunteer, profile.name, profile.team, profile.revision});
}

void VolunteerTable::set_name_hidden(const PublicKey& volunteer, bool hidden) {
  change("UPDATE volunteers SET name_hidden = ?2 WHERE key = ?1", {volunteer, int64_t{hidden}});
}

Reputation VolunteerTable::reputation_of(const PublicKey& volunteer) const {
  const std::optional<Row> row = database_.first(
      "SELECT standing, standing_reason, quarantine_ends, convictions, passes, first_witness, vouched_for, referee "
      "FROM volunteers WHERE key = ?",
      {volunteer});
  if (!row) return {};
  return {.standing = enum_or_unknown<Standing>(row->text(0)),
          .reason = row->text(1),
          .quarantine_ends = row->real(2),
          .convictions = row->integer(3),
          .passes = row->integer(4),
          .first_witness = row->key(5),
          .independently_confirmed = row->integer(6) != 0,
          .referee = row->integer(7) != 0};
}

void VolunteerTable::save_reputation(const PublicKey& volunteer, const Reputation& reputation) {
  change(
      "UPDATE volunteers SET standing = ?2, standing_reason = ?3, quarantine_ends = ?4, convictions = ?5, passes = ?6, "
      "first_witness = ?7, vouched_for = ?8, referee = ?9 WHERE key = ?1",
      {volunteer, name_of(reputation.standing), reputation.reason, reputation.quarantine_ends, reputation.convictions,
       reputation.passes, reputation.first_witness, int64_t{reputation.independently_confirmed},
       int64_t{reputation.referee}});
  // Each lease with pending credit has a copy of the standing, so that an index can find the credit that is due.
  database_.execute(
      "UPDATE leases INDEXED BY pending_credit SET of_trusted = ?2 WHERE volunteer = ?1 AND state = 'accepted' AND "
      "credit = 'pending'",
      {volunteer, int64_t{reputation.standing == Standing::trusted}});
}

bool VolunteerTable::has_referee() const {
  return database_.first("SELECT 1 FROM volunteers WHERE referee").has_value();
}

std::vector<VolunteerRecord> VolunteerTable::all() const { return select("ORDER BY tokens DESC, key", {}); }

std::vector<VolunteerRecord> VolunteerTable::after(const PublicKey& key, int64_t limit) const {
  return select("WHERE key > ? ORDER BY key LIMIT ?", {key, limit});
}

std::vector<VolunteerRecord> VolunteerTable::with_key_prefix(const std::string& prefix, int64_t limit) const {
  // Every hexadecimal digit sorts before "g".
  return select("WHERE key >= ?1 AND key < ?1 || 'g' ORDER BY key LIMIT ?2", {prefix, limit});
}

std::vector<VolunteerRecord> VolunteerTable::select(std::string_view clause,
                                                    const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT key, shown_name, shown_team, units, tokens, "
      "(SELECT total(tokens) FROM leases INDEXED BY active_leases WHERE volunteer = key AND state = 'active') + "
      "(SELECT total(tokens) FROM leases INDEXED BY pending_credit WHERE volunteer = key AND state = 'accepted' AND "
      "credit = 'pending'), "
      "banned, name_hidden, invite, standing, referee, "
      "EXISTS (SELECT 1 FROM leases INDEXED BY active_leases WHERE volunteer = key AND state = 'active') "
      "FROM volunteers {}",
      clause);
  std::vector<VolunteerRecord> records;
  for (const Row& row : database_.query(sql, values)) {
    records.push_back({.key = row.key(0),
                       .name = shown_name(row.text(1), row.key(0)),
                       .team = row.text(2),
                       .units = row.integer(3),
                       .earned_tokens = row.integer(4),
                       .pending_tokens = static_cast<int64_t>(row.real(5)),
                       .banned = row.integer(6) != 0,
                       .name_hidden = row.integer(7) != 0,
                       .invite = row.optional_integer(8),
                       .standing = enum_or_unknown<Standing>(row.text(9)),
                       .referee = row.integer(10) != 0,
                       .at_work = row.integer(11) != 0});
  }
  return records;
}

int64_t VolunteerTable::count_above(int64_t tokens, int64_t band_top) const {
  const char* const sql =
      "SELECT count(*) + (SELECT coalesce(sum(volunteers), 0) FROM bands WHERE top > ?2) FROM volunteers "
      "WHERE banned = 0 AND tokens > ?1 AND tokens <= ?2";
  return database_.query(sql, {tokens, band_top}).at(0).integer(0);
}

Leaderboard VolunteerTable::leaderboard(const PublicKey& volunteer) const {
  std::vector<LeaderboardEntry> top;
  for (const Row& row :
       database_.query(formatted("{} ORDER BY tokens DESC, key LIMIT ?", ranked_volunteers), {leaderboard_size}))
    top.push_back(leaderboard_entry_from(row, 0));
  Leaderboard board{count_above(0, 0), teams_.count_above(0), with_ranks(std::move(top)),
                    with_ranks(teams_.top(leaderboard_size))};
  const std::optional<Row> own = database_.first(formatted("{} AND key = ?", ranked_volunteers), {volunteer});
  if (!own) return board;
  board.own = leaderboard_entry_from(*own, count_above(own->integer(3), own->integer(4)) + 1);
  board.own_team = teams_.entry_of(own->text(2));
  return board;
}

}  // namespace lullwork
