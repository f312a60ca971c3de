// The ledger's volunteers and teams: credit, profiles and ranks.
#include "core/base/text/text.h"
#include "core/coordinator/ledger/ledger.h"

namespace lullwork {
namespace {

// From rows of key, name, team and tokens.
Place place_from(const Row& row, int64_t rank) {
  return {rank, shown_name(row.text(1), row.text(0)), row.text(2), row.integer(3)};
}

// The rows come with the most tokens first.
std::vector<Place> ranked(const std::vector<Row>& rows) {
  std::vector<Place> places;
  for (const Row& row : rows) {
    const bool tied = !places.empty() && places.back().tokens == row.integer(3);
    places.push_back(place_from(row, tied ? places.back().rank : std::ssize(places) + 1));
  }
  return places;
}

}  // namespace

void Ledger::credit(const std::string& volunteer, int64_t tokens) {
  database_.execute("INSERT OR IGNORE INTO volunteers (key) VALUES (?)", {volunteer});
  const Row now = database_
                      .query(
                          "UPDATE volunteers SET units = units + 1, tokens = tokens + ?2 WHERE key = ?1 "
                          "RETURNING units = 1, credited_team",
                          {volunteer, tokens})
                      .at(0);
  database_.execute(
      "UPDATE project SET earners = earners + ?, earned_units = earned_units + 1, earned_tokens = earned_tokens + ?",
      {now.integer(0), tokens});
  credit_team(now.text(1), tokens);
}

void Ledger::credit_team(const std::string& team, int64_t tokens) {
  if (team.empty()) return;
  database_.execute("INSERT INTO teams VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tokens = tokens + ?2", {team, tokens});
  database_.execute("DELETE FROM teams WHERE name = ? AND tokens = 0", {team});
}

std::optional<Profile> Ledger::profile_of(const std::string& volunteer) const {
  const std::optional<Row> row =
      database_.first("SELECT name, team, revision FROM volunteers WHERE key = ?", {volunteer});
  if (!row) return std::nullopt;
  return Profile{row->text(0), row->text(1), row->integer(2)};
}

void Ledger::change_volunteer(std::string_view sql, const std::vector<SqlValue>& values) {
  const auto credit_its_team = [&](int64_t sign) {
    if (const auto row = database_.first("SELECT credited_team, tokens FROM volunteers WHERE key = ?", {values.at(0)}))
      credit_team(row->text(0), sign * row->integer(1));
  };
  credit_its_team(-1);
  database_.execute(sql, values);
  credit_its_team(1);
}

void Ledger::save_profile(const std::string& volunteer, const Profile& profile) {
  change_volunteer(
      "INSERT INTO volunteers (key, name, team, revision) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET name = ?2, team = ?3, revision = ?4",
      {volunteer, profile.name, profile.team, profile.revision});
}

void Ledger::save_reputation(const std::string& volunteer, const Reputation& reputation) {
  change_volunteer(
      "UPDATE volunteers SET standing = ?2, standing_reason = ?3, quarantine_ends = ?4, convictions = ?5, passes = ?6, "
      "first_witness = ?7, vouched_for = ?8, referee = ?9 WHERE key = ?1",
      {volunteer, name_of(reputation.standing), reputation.reason, reputation.quarantine_ends, reputation.convictions,
       reputation.passes, reputation.first_witness, int64_t{reputation.vouched_for}, int64_t{reputation.referee}});
  database_.execute(
      "UPDATE leases INDEXED BY pending_credit SET of_trusted = ?2 WHERE volunteer = ?1 AND state = 'accepted' AND "
      "credit = 'pending'",
      {volunteer, int64_t{reputation.standing == Standing::trusted}});
}

void Ledger::set_name_hidden(const std::string& volunteer, bool hidden) {
  change_volunteer("UPDATE volunteers SET name_hidden = ?2 WHERE key = ?1", {volunteer, int64_t{hidden}});
}

std::vector<std::string> Ledger::rehearsal_volunteers() const {
  std::vector<std::string> keys;
  for (const Row& row :
       database_.query("SELECT key FROM volunteers WHERE invite IN (SELECT id FROM invites WHERE rehearsal)"))
    keys.push_back(row.text(0));
  return keys;
}

void Ledger::remove_rehearsals() {
  for (const std::string& key : rehearsal_volunteers()) {
    database_.execute(
        "UPDATE project SET earners = earners - (units > 0), earned_units = earned_units - units, "
        "earned_tokens = earned_tokens - volunteers.tokens FROM volunteers WHERE key = ?",
        {key});
    // This takes it out of its team and of the ranks.
    change_volunteer("UPDATE volunteers SET tokens = 0 WHERE key = ?", {key});
    database_.execute("UPDATE leases SET credit = 'void' WHERE volunteer = ?", {key});
    database_.execute("DELETE FROM audit_log WHERE volunteer = ?", {key});
    database_.execute("DELETE FROM volunteers WHERE key = ?", {key});
  }
  database_.execute("DELETE FROM invites WHERE rehearsal");
}

Leaderboard Ledger::leaderboard(const std::string& volunteer) const {
  const auto volunteers_above = [&](int64_t tokens, int64_t band) {
    return database_
        .query(
            "SELECT count(*) + (SELECT coalesce(sum(volunteers), 0) FROM bands WHERE top > ?2) FROM volunteers "
            "WHERE banned = 0 AND tokens > ?1 AND tokens <= ?2",
            {tokens, band})
        .at(0)
        .integer(0);
  };
  const auto teams_above = [&](int64_t tokens) {
    return database_.query("SELECT count(*) FROM teams WHERE tokens > ?", {tokens}).at(0).integer(0);
  };
  const std::string ranked_volunteers =
      "SELECT key, shown_name, shown_team, tokens, band FROM volunteers WHERE banned = 0 AND tokens > 0";
  Leaderboard board{
      volunteers_above(0, 0), teams_above(0),
      ranked(database_.query(ranked_volunteers + " ORDER BY tokens DESC, key LIMIT ?", {leaderboard_places})),
      ranked(database_.query("SELECT '', name, '', tokens FROM teams ORDER BY tokens DESC, name LIMIT ?",
                             {leaderboard_places}))};
  const std::optional<Row> own = database_.first(ranked_volunteers + " AND key = ?", {volunteer});
  if (!own) return board;
  board.own = place_from(*own, volunteers_above(own->integer(3), own->integer(4)) + 1);
  if (const auto team = database_.first("SELECT '', name, '', tokens FROM teams WHERE name = ?", {own->text(2)})) {
    board.own_team = place_from(*team, teams_above(team->integer(3)) + 1);
  }
  return board;
}

std::vector<Person> Ledger::people() const { return select_people("ORDER BY tokens DESC, key", {}); }

std::vector<Person> Ledger::people_after(const std::string& key, int64_t limit) const {
  return select_people("WHERE key > ? ORDER BY key LIMIT ?", {key, limit});
}

std::vector<Person> Ledger::people_with_key(const std::string& start, int64_t limit) const {
  // Every digit comes before "g".
  return select_people("WHERE key >= ?1 AND key < ?1 || 'g' ORDER BY key LIMIT ?2", {start, limit});
}

std::vector<Person> Ledger::select_people(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT key, shown_name, shown_team, units, tokens, "
      "(SELECT total(tokens) FROM leases INDEXED BY active_leases WHERE volunteer = key AND state = 'active') + "
      "(SELECT total(tokens) FROM leases INDEXED BY pending_credit WHERE volunteer = key AND state = 'accepted' AND "
      "credit = 'pending'), "
      "banned, name_hidden, invite, standing, referee, "
      "EXISTS (SELECT 1 FROM leases INDEXED BY active_leases WHERE volunteer = key AND state = 'active') FROM "
      "volunteers {}",
      clause);
  std::vector<Person> people;
  for (const Row& row : database_.query(sql, values)) {
    people.push_back({row.text(0), shown_name(row.text(1), row.text(0)), row.text(2), row.integer(3), row.integer(4),
                      static_cast<int64_t>(row.real(5)), row.integer(6) != 0, row.integer(7) != 0,
                      row.optional_integer(8), row.text(9), row.integer(10) != 0, row.integer(11) != 0});
  }
  return people;
}

}  // namespace lullwork
