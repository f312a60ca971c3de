#include "core/volunteer/history.h"

#include "core/base/text.h"

namespace lullwork {
namespace {

constexpr const char* first_schema = R"(
  CREATE TABLE projects (key TEXT PRIMARY KEY, link TEXT NOT NULL, name TEXT NOT NULL, recency INTEGER NOT NULL) STRICT;
  CREATE TABLE units (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, unit INTEGER NOT NULL, round INTEGER NOT NULL, device TEXT NOT NULL,
    tokens INTEGER NOT NULL, started INTEGER NOT NULL, seconds REAL NOT NULL DEFAULT 0, outcome TEXT NOT NULL,
    reason TEXT NOT NULL DEFAULT '', result TEXT NOT NULL DEFAULT '', receipt TEXT NOT NULL DEFAULT ''
  ) STRICT;
  CREATE INDEX units_by_outcome ON units (outcome, tokens);
)";

constexpr int32_t application_id = 0x4C574853;  // "LWHS"

}  // namespace

History::History(const Path& path) : database_(path, {"history", application_id, {first_schema}}) {}

void History::remember_project(const Invite& invite, const std::string& name) {
  database_.execute("INSERT OR REPLACE INTO projects SELECT ?, ?, ?, coalesce(max(recency), 0) + 1 FROM projects",
                    {invite.project_key, invite.link(), name});
}

std::optional<std::string> History::last_link() const {
  const std::optional<Row> row = database_.first("SELECT link FROM projects ORDER BY recency DESC LIMIT 1");
  return row ? std::optional(row->text(0)) : std::nullopt;
}

void History::add(HistoryEntry& entry) {
  entry.id = database_
                 .query(
                     "INSERT INTO units (project, unit, round, device, tokens, started, outcome) VALUES (?, ?, ?, ?, "
                     "?, ?, ?) RETURNING id",
                     {entry.project, entry.unit, entry.round, entry.device, entry.tokens, entry.started, entry.outcome})
                 .at(0)
                 .integer(0);
}

void History::update(const HistoryEntry& entry) {
  database_.execute("UPDATE units SET seconds = ?, outcome = ?, reason = ?, result = ?, receipt = ? WHERE id = ?",
                    {entry.seconds, entry.outcome, entry.reason, entry.result, entry.receipt, entry.id});
}

void History::mark_interrupted() {
  database_.execute("UPDATE units SET outcome = ?, reason = 'Lullwork ended before the unit did.' WHERE outcome = ?",
                    {outcome::interrupted, outcome::training});
}

std::vector<HistoryEntry> History::entries(int64_t limit) const { return select("ORDER BY id DESC LIMIT ?", {limit}); }

std::vector<HistoryEntry> History::awaiting_receipt(const std::string& project) const {
  return select("WHERE outcome = ? AND project = ? ORDER BY id", {outcome::uploading, project});
}

int64_t History::earned_tokens() const {
  return database_.query("SELECT sum(tokens) FROM units WHERE outcome = ?", {outcome::accepted}).at(0).integer(0);
}

std::vector<HistoryEntry> History::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT id, project, name, unit, round, device, tokens, started, seconds, outcome, reason, result, receipt "
      "FROM units LEFT JOIN projects ON key = project {}",
      clause);
  std::vector<HistoryEntry> found;
  for (const Row& row : database_.query(sql, values)) {
    found.push_back({row.integer(0), row.text(1), row.text(2), row.integer(3), row.integer(4), row.text(5),
                     row.integer(6), row.integer(7), row.real(8), row.text(9), row.text(10), row.text(11),
                     row.text(12)});
  }
  return found;
}

}  // namespace lullwork
