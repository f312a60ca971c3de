#include "core/coordinator/ledger/team_table.h"

namespace lullwork {

void TeamTable::add_tokens(const std::string& team, int64_t tokens) {
  if (team.empty()) return;
  database_.execute("INSERT INTO teams VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tokens = tokens + ?2", {team, tokens});
  database_.execute("DELETE FROM teams WHERE name = ? AND tokens = 0", {team});
}

int64_t TeamTable::count_above(int64_t tokens) const {
  return database_.query("SELECT count(*) FROM teams WHERE tokens > ?", {tokens}).at(0).integer(0);
}

std::vector<LeaderboardEntry> TeamTable::top(int64_t limit) const {
  std::vector<LeaderboardEntry> entries;
  for (const Row& row : database_.query("SELECT name, tokens FROM teams ORDER BY tokens DESC, name LIMIT ?", {limit}))
    entries.push_back({.name = row.text(0), .tokens = row.integer(1)});
  return entries;
}

std::optional<LeaderboardEntry> TeamTable::entry_of(const std::string& team) const {
  const std::optional<Row> row = database_.first("SELECT name, tokens FROM teams WHERE name = ?", {team});
  if (!row) return std::nullopt;
  return LeaderboardEntry{.rank = count_above(row->integer(1)) + 1, .name = row->text(0), .tokens = row->integer(1)};
}

}  // namespace lullwork
