#include "core/coordinator/trust/trust_ledger.h"

#include <algorithm>
#include <array>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr std::array<std::string_view, 5> standing_names = {"stranger", "probation", "trusted", "quarantined",
                                                            "banned"};
constexpr std::array<std::string_view, 4> finding_names = {"", "passed", "failed", "unproven"};
// Older fingerprints are dropped, unless an audit is open.
constexpr int64_t kept_fingerprints = 2048;
constexpr int64_t kept_log_entries = 100'000;

template <class Enum, size_t Count>
Enum named(const std::array<std::string_view, Count>& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

const char* const trust_schema = R"(
  CREATE TABLE trust (secret INTEGER NOT NULL, trusted_offers INTEGER NOT NULL) STRICT;
  INSERT INTO trust VALUES (random(), 0);
  CREATE TABLE results (
    id INTEGER PRIMARY KEY, unit INTEGER NOT NULL, task INTEGER NOT NULL, volunteer TEXT NOT NULL,
    epoch INTEGER NOT NULL, round INTEGER NOT NULL, job_hash TEXT NOT NULL, stride REAL NOT NULL, late INTEGER NOT NULL,
    from_trusted INTEGER NOT NULL, doubt TEXT NOT NULL DEFAULT '', scale REAL NOT NULL DEFAULT 1,
    disputed INTEGER NOT NULL DEFAULT 0, finding TEXT NOT NULL DEFAULT '', by_norms INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX results_by_task ON results (task, unit);
  CREATE INDEX results_by_job ON results (job_hash);
  CREATE TABLE fingerprints (result INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL) STRICT;
  CREATE TABLE audits (
    task INTEGER PRIMARY KEY, for_referee INTEGER NOT NULL, speed REAL NOT NULL, told_unit INTEGER NOT NULL,
    told_doubted INTEGER NOT NULL, method_done INTEGER NOT NULL, hold_until REAL NOT NULL, referee_until REAL NOT NULL,
    agreed INTEGER NOT NULL, declined INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE pins (task INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (task, hash)) STRICT, WITHOUT ROWID;
  CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, event TEXT NOT NULL, volunteer TEXT NOT NULL, unit INTEGER NOT NULL,
    round INTEGER NOT NULL, tokens INTEGER NOT NULL, detail TEXT NOT NULL
  ) STRICT;
)";

std::string name_of(Standing standing) { return std::string(standing_names.at(static_cast<size_t>(standing))); }

uint64_t TrustLedger::secret() const { return database_.query("SELECT secret FROM trust").at(0).integer(0); }

int64_t TrustLedger::trusted_offers() const {
  return database_.query("SELECT trusted_offers FROM trust").at(0).integer(0);
}

void TrustLedger::count_trusted_offer() { database_.execute("UPDATE trust SET trusted_offers = trusted_offers + 1"); }

Reputation TrustLedger::reputation_of(const std::string& volunteer) const {
  const std::optional<Row> row = database_.first(
      "SELECT standing, standing_reason, quarantine_ends, convictions, passes, first_witness, vouched_for, referee "
      "FROM volunteers WHERE key = ?",
      {volunteer});
  if (!row) return {};
  return {named<Standing>(standing_names, row->text(0)),
          row->text(1),
          row->real(2),
          row->integer(3),
          row->integer(4),
          row->text(5),
          row->integer(6) != 0,
          row->integer(7) != 0};
}

bool TrustLedger::has_referee() const { return database_.first("SELECT 1 FROM volunteers WHERE referee").has_value(); }

std::vector<std::string> TrustLedger::volunteers_at_work() const {
  std::vector<std::string> keys;
  for (const Row& row : database_.query("SELECT DISTINCT volunteer FROM leases WHERE state = 'active'"))
    keys.push_back(row.text(0));
  return keys;
}

void TrustLedger::add_result(const CheckedResult& result) {
  database_.execute(
      "INSERT INTO results (unit, task, volunteer, epoch, round, job_hash, stride, late, from_trusted) "
      "SELECT ?1, ?2, ?3, coalesce((SELECT epoch FROM leases WHERE unit = ?1), epoch), ?4, ?5, ?6, ?7, ?8 FROM project",
      {result.unit, result.task, result.volunteer, result.round, result.job_hash, result.stride, int64_t{result.late},
       int64_t{result.from_trusted}});
  database_.execute("INSERT INTO fingerprints VALUES (last_insert_rowid(), ?)",
                    {encode_fingerprint(result.fingerprint)});
  database_.execute(
      "DELETE FROM fingerprints WHERE result < last_insert_rowid() - ? AND result NOT IN "
      "(SELECT id FROM audits JOIN results USING (task))",
      {kept_fingerprints});
}

bool TrustLedger::is_repeat(const CheckedResult& result) const {
  return database_
      .first(
          "SELECT 1 FROM results WHERE job_hash = ? AND volunteer = ? AND (late OR ?) AND epoch = (SELECT epoch FROM "
          "leases WHERE unit = ?)",
          {result.job_hash, result.volunteer, int64_t{result.late}, result.unit})
      .has_value();
}

bool TrustLedger::excuse_repeat(const std::string& volunteer) {
  return !database_
              .query("UPDATE volunteers SET repeats = repeats + 1 WHERE key = ? AND 10 * repeats <= units RETURNING 1",
                     {volunteer})
              .empty();
}

void TrustLedger::update_result(const CheckedResult& result) {
  database_.execute(
      "UPDATE results SET by_norms = ?, doubt = ?, scale = ?, disputed = ?, finding = ? WHERE task = ? AND unit = ?",
      {int64_t{result.by_norms}, result.doubt, result.scale, int64_t{result.disputed},
       std::string(finding_names.at(static_cast<size_t>(result.finding))), result.task, result.unit});
}

std::vector<CheckedResult> TrustLedger::results_of(int64_t task) const {
  return select_results("results CROSS JOIN fingerprints ON id = result WHERE task = ? ORDER BY id", {task});
}

std::vector<CheckedResult> TrustLedger::latest_results(int64_t count) const {
  return select_results(
      "fingerprints CROSS JOIN results ON id = result WHERE epoch = (SELECT epoch FROM project) ORDER BY result DESC "
      "LIMIT ?",
      {count});
}

std::vector<CheckedResult> TrustLedger::select_results(std::string_view clause,
                                                       const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT unit, task, volunteer, round, job_hash, stride, late, from_trusted, fingerprint, doubt, scale, disputed, "
      "finding, by_norms FROM {}",
      clause);
  std::vector<CheckedResult> results;
  for (const Row& row : database_.query(sql, values)) {
    results.push_back({row.integer(0), row.integer(1), row.text(2), row.integer(3), row.text(4), row.real(5),
                       row.integer(6) != 0, row.integer(7) != 0, decode_fingerprint(row.text(8)), row.text(9),
                       row.real(10), row.integer(11) != 0, named<CheckedResult::Finding>(finding_names, row.text(12)),
                       row.integer(13) != 0});
  }
  return results;
}

void TrustLedger::add_update(const Fingerprint& fingerprint) { add_result({.fingerprint = fingerprint}); }

std::optional<Audit> TrustLedger::find_audit(int64_t task) const {
  const std::vector<Audit> found = select_audits("WHERE task = ?", {task});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// A referee may be far behind, so suspects come first, and then newcomers of whom nothing is known.
std::vector<Audit> TrustLedger::audits() const {
  return select_audits(
      "ORDER BY (SELECT max(2 * (doubt != '' OR disputed) + (standing = 'probation' AND passes = 0)) FROM results "
      "JOIN volunteers ON key = volunteer WHERE results.task = audits.task AND finding = '') DESC, agreed, task",
      {});
}

std::vector<Audit> TrustLedger::select_audits(std::string_view clause, const std::vector<SqlValue>& values) const {
  std::vector<Audit> found;
  for (const Row& row : database_.query(formatted("SELECT * FROM audits {}", clause), values)) {
    found.push_back({row.integer(0), row.integer(1) != 0, row.real(2), row.integer(3), row.integer(4) != 0,
                     row.integer(5) != 0, row.real(6), row.real(7), row.integer(8) != 0, row.integer(9) != 0});
  }
  return found;
}

void TrustLedger::save_audit(const Audit& audit) {
  database_.execute("REPLACE INTO audits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    {audit.task, int64_t{audit.for_referee}, audit.speed, audit.told_unit, int64_t{audit.told_doubted},
                     int64_t{audit.method_done}, audit.hold_until, audit.referee_until, int64_t{audit.agreed},
                     int64_t{audit.declined}});
}

void TrustLedger::pin(int64_t task, const std::vector<std::string>& blobs) {
  for (const std::string& hash : blobs) database_.execute("INSERT OR IGNORE INTO pins VALUES (?, ?)", {task, hash});
}

std::vector<int64_t> TrustLedger::tasks_pinning(const std::string& hash) const {
  std::vector<int64_t> tasks;
  for (const Row& row : database_.query("SELECT task FROM pins WHERE hash = ?", {hash}))
    tasks.push_back(row.integer(0));
  return tasks;
}

void TrustLedger::remove_audit(int64_t task) {
  database_.execute("DELETE FROM audits WHERE task = ?", {task});
  database_.execute("DELETE FROM pins WHERE task = ?", {task});
}

int64_t TrustLedger::unconfirmed_results(const std::string& volunteer) const {
  return database_
      .query(
          "SELECT count(*) FROM audits CROSS JOIN results USING (task) WHERE volunteer = ? AND finding = '' "
          "AND (doubt != '' OR NOT agreed) AND NOT declined",
          {volunteer})
      .at(0)
      .integer(0);
}

void TrustLedger::log(const AuditEntry& entry) {
  database_.execute("INSERT INTO audit_log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                    {entry.time, entry.event, entry.volunteer, entry.unit, entry.round, entry.tokens, entry.detail});
  database_.execute("DELETE FROM audit_log WHERE id <= last_insert_rowid() - ?", {kept_log_entries});
}

std::vector<AuditEntry> TrustLedger::log_after(int64_t id, const std::string& volunteer, int64_t limit) const {
  std::vector<AuditEntry> entries;
  for (const Row& row :
       database_.query("SELECT * FROM audit_log WHERE id > ?1 AND ?2 IN ('', volunteer) ORDER BY id LIMIT ?3",
                       {id, volunteer, limit})) {
    entries.push_back({row.integer(0), row.integer(1), row.text(2), row.text(3), row.integer(4), row.integer(5),
                       row.integer(6), row.text(7)});
  }
  return entries;
}

}  // namespace lullwork
