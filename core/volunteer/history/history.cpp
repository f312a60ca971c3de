#include "core/volunteer/history/history.h"

#include <algorithm>

#include "core/base/clock.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr const char* first_schema = R"(
  CREATE TABLE projects (
    key TEXT PRIMARY KEY, origin TEXT NOT NULL, name TEXT NOT NULL, donating INTEGER NOT NULL, share INTEGER NOT NULL,
    finished INTEGER NOT NULL, joined INTEGER NOT NULL DEFAULT 1, earned INTEGER NOT NULL DEFAULT 0,
    secret TEXT NOT NULL
  ) STRICT;
  CREATE TABLE units (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, unit INTEGER NOT NULL, round INTEGER NOT NULL, device TEXT NOT NULL,
    tokens INTEGER NOT NULL, started INTEGER NOT NULL, seconds REAL NOT NULL, outcome TEXT NOT NULL,
    reason TEXT NOT NULL, device_key TEXT NOT NULL, sittings INTEGER NOT NULL, signed_unit TEXT NOT NULL,
    result TEXT NOT NULL, receipt TEXT NOT NULL
  ) STRICT;
  CREATE INDEX units_by_outcome ON units (outcome, project, round);
  CREATE INDEX units_by_project ON units (project);
  CREATE TABLE days (
    day TEXT PRIMARY KEY, tokens INTEGER NOT NULL, units INTEGER NOT NULL, seconds REAL NOT NULL, kwh REAL NOT NULL,
    metered_seconds REAL NOT NULL, bytes_up INTEGER NOT NULL, bytes_down INTEGER NOT NULL
  ) STRICT;
)";

constexpr const char* second_schema = R"(
  ALTER TABLE projects ADD COLUMN practice INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE projects ADD COLUMN least_reach TEXT NOT NULL DEFAULT 'this_pc';
)";

constexpr int32_t application_id = 0x4C574853;  // "LWHS"

struct Condition {
  std::string sql = "1";
  std::vector<SqlValue> values;
};

Condition condition_for(const HistoryFilter& filter) {
  Condition condition;
  const auto add = [&](const std::string& wanted, std::string_view sql, size_t uses) {
    if (wanted.empty()) return;
    condition.sql += formatted(" AND ({})", sql);
    condition.values.insert(condition.values.end(), uses, wanted);
  };
  add(filter.project.hex(), "project = ?", 1);
  if (filter.outcome) add(name_of(*filter.outcome), "outcome = ?", 1);
  // The search does not use LIKE, in which % and _ would be wildcards.
  add(lower_case(trimmed(filter.text)),
      "project IN (SELECT key FROM projects WHERE instr(lower(name), ?)) OR instr(lower(device), ?) OR "
      "instr(lower(reason), ?) OR CAST(unit AS TEXT) = ?",
      4);
  return condition;
}

}  // namespace

History::History(const Path& path)
    : database_(path, {"history",
                       application_id,
                       {first_schema, second_schema},
                       "Start Lullwork again. If this persists, rename the file while Lullwork is closed."}) {}

void History::check_integrity() const {
  const std::scoped_lock lock(mutex_);
  database_.check_integrity();
}

void History::save_project(const JoinedProject& project) {
  const std::scoped_lock lock(mutex_);
  database_.execute(
      "INSERT INTO projects (key, origin, name, donating, share, finished, secret, practice, least_reach) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) "
      "ON CONFLICT DO UPDATE SET origin = ?2, name = iif(?3 = '', name, ?3), donating = ?4, share = ?5, finished = ?6, "
      "secret = ?7, practice = ?8, least_reach = ?9, joined = 1",
      {project.invite.project_key, project.invite.origin, project.name, int64_t{project.donating}, project.share,
       int64_t{project.finished}, project.secret, int64_t{project.practice}, name_of(project.invite.least_reach)});
}

void History::leave_project(const PublicKey& key) {
  const std::scoped_lock lock(mutex_);
  database_.execute("UPDATE projects SET joined = 0, origin = '', secret = '' WHERE key = ?", {key});
}

std::vector<JoinedProject> History::joined_projects() const {
  const std::scoped_lock lock(mutex_);
  std::vector<JoinedProject> projects;
  for (const Row& row : database_.query(
           "SELECT origin, key, name, donating, share, finished, secret, practice, least_reach FROM projects "
           "WHERE joined ORDER BY rowid")) {
    projects.push_back({{.origin = row.text(0),
                         .project_key = row.key(1),
                         .least_reach = enum_named<Reach>(row.text(8)).value_or(Reach::anybody)},
                        row.text(2),
                        row.integer(3) != 0,
                        row.integer(4),
                        row.integer(5) != 0,
                        row.text(6),
                        row.integer(7) != 0});
  }
  return projects;
}

std::vector<std::pair<PublicKey, std::string>> History::project_names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<PublicKey, std::string>> names;
  for (const Row& row : database_.query("SELECT key, name FROM projects ORDER BY rowid"))
    names.emplace_back(row.key(0), row.text(1));
  return names;
}

void History::add(HistoryEntry& entry) {
  const std::scoped_lock lock(mutex_);
  Transaction transaction(database_);
  entry.id = database_
                 .query("INSERT INTO units VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                        {entry.project, entry.unit, entry.round, entry.device, entry.tokens, entry.started,
                         entry.seconds, name_of(entry.outcome), entry.reason, entry.device_key, entry.resumptions,
                         entry.signed_unit, entry.result, entry.receipt})
                 .at(0)
                 .integer(0);
  if (entry.outcome == UnitOutcome::accepted) count_earning(entry);
  transaction.commit();
}

void History::update(const HistoryEntry& entry) {
  const std::scoped_lock lock(mutex_);
  Transaction transaction(database_);
  const bool counted =
      database_.first("SELECT 1 FROM units WHERE id = ? AND outcome = ?", {entry.id, name_of(UnitOutcome::accepted)})
          .has_value();
  database_.execute(
      "UPDATE units SET seconds = ?, outcome = ?, reason = ?, sittings = ?, signed_unit = ?, result = ?, receipt = ? "
      "WHERE id = ?",
      {entry.seconds, name_of(entry.outcome), entry.reason, entry.resumptions, entry.signed_unit, entry.result,
       entry.receipt, entry.id});
  if (entry.outcome == UnitOutcome::accepted && !counted) count_earning(entry);
  transaction.commit();
}

// The sums are kept as they grow, so that no page has to add up years of units.
void History::count_earning(const HistoryEntry& entry) {
  database_.execute("UPDATE projects SET earned = earned + ? WHERE key = ?", {entry.tokens, entry.project});
  if (database_.first("SELECT 1 FROM projects WHERE key = ? AND practice", {entry.project})) return;
  add_usage({.day = local_time(unix_time()).day, .tokens = entry.tokens, .units = 1});
}

std::vector<HistoryEntry> History::entries(const HistoryFilter& filter, int64_t limit, int64_t before) const {
  Condition condition = condition_for(filter);
  condition.values.insert(condition.values.end(), {before, limit});
  return select(formatted("WHERE {} AND id < ? ORDER BY id DESC LIMIT ?", condition.sql), condition.values);
}

int64_t History::count(const HistoryFilter& filter) const {
  const std::scoped_lock lock(mutex_);
  const Condition condition = condition_for(filter);
  return database_.query("SELECT count(*) FROM units WHERE " + condition.sql, condition.values).at(0).integer(0);
}

std::vector<HistoryEntry> History::unsettled(const PublicKey& project) const {
  return select("INDEXED BY units_by_outcome WHERE outcome IN (?, ?) AND project = ? ORDER BY id",
                {name_of(UnitOutcome::training), name_of(UnitOutcome::uploading), project});
}

int64_t History::earned_tokens(const PublicKey& project) const {
  const std::scoped_lock lock(mutex_);
  return database_.query("SELECT sum(earned) FROM projects WHERE key = ?1 OR (?1 = '' AND NOT practice)", {project})
      .at(0)
      .integer(0);
}

std::vector<int64_t> History::earning_rounds(const PublicKey& project) const {
  const std::scoped_lock lock(mutex_);
  std::vector<int64_t> rounds;
  for (const Row& row : database_.query(
           "SELECT DISTINCT round FROM units WHERE outcome = ? AND project = ? ORDER BY round DESC LIMIT 1000",
           {name_of(UnitOutcome::accepted), project})) {
    rounds.push_back(row.integer(0));
  }
  std::ranges::reverse(rounds);
  return rounds;
}

void History::add_usage(const DayUsage& usage) {
  const std::scoped_lock lock(mutex_);
  database_.execute(
      "INSERT INTO days VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET tokens = tokens + ?2, "
      "units = units + ?3, seconds = seconds + ?4, kwh = kwh + ?5, metered_seconds = metered_seconds + ?6, "
      "bytes_up = bytes_up + ?7, bytes_down = bytes_down + ?8",
      {usage.day, usage.tokens, usage.units, usage.seconds, usage.kwh.value_or(0), usage.metered_seconds,
       usage.bytes_up, usage.bytes_down});
}

std::vector<DayUsage> History::days() const {
  const std::scoped_lock lock(mutex_);
  std::vector<DayUsage> days;
  for (const Row& row : database_.query(
           "SELECT day, tokens, units, seconds, kwh, metered_seconds, bytes_up, bytes_down FROM days ORDER BY day")) {
    const bool has_reading = row.real(4) > 0 || row.real(5) > 0;
    days.push_back({row.text(0), row.integer(1), row.integer(2), row.real(3),
                    has_reading ? std::optional(row.real(4)) : std::nullopt, row.real(5), row.integer(6),
                    row.integer(7)});
  }
  return days;
}

std::vector<HistoryEntry> History::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::scoped_lock lock(mutex_);
  const std::string sql = formatted(
      "SELECT id, project, (SELECT name FROM projects WHERE key = project), unit, round, device, tokens, started, "
      "seconds, outcome, reason, result, receipt, signed_unit, device_key, sittings FROM units {}",
      clause);
  std::vector<HistoryEntry> found;
  for (const Row& row : database_.query(sql, values)) {
    found.push_back({row.integer(0), row.key(1), row.text(2), row.integer(3), row.integer(4), row.text(5),
                     row.integer(6), row.integer(7), row.real(8), enum_or_unknown<UnitOutcome>(row.text(9)),
                     row.text(10), row.text(11), row.text(12), row.text(13), row.text(14), row.integer(15)});
  }
  return found;
}

}  // namespace lullwork
