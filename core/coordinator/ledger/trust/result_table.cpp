#include "core/coordinator/ledger/trust/result_table.h"

#include "core/base/text/text.h"
#include "core/coordinator/ledger/columns.h"

namespace lullwork {
namespace {

// Older fingerprints are deleted, unless their task's audit is still open.
constexpr int64_t kept_fingerprints = 2048;

}  // namespace

void ResultTable::add(const CheckedResult& result) {
  database_.execute(
      "INSERT INTO results (unit, task, volunteer, epoch, round, job_hash, stride, late, from_trusted) "
      "SELECT ?1, ?2, ?3, coalesce((SELECT epoch FROM leases WHERE unit = ?1), epoch), ?4, ?5, ?6, ?7, ?8 FROM project",
      {result.unit, result.task, result.volunteer, result.round, result.job_hash, result.expected_norm,
       int64_t{result.late}, int64_t{result.from_trusted}});
  database_.execute("INSERT INTO fingerprints VALUES (last_insert_rowid(), ?)",
                    {encode_fingerprint(result.fingerprint)});
  database_.execute(
      "DELETE FROM fingerprints WHERE result < last_insert_rowid() - ? AND result NOT IN "
      "(SELECT id FROM audits JOIN results USING (task))",
      {kept_fingerprints});
}

void ResultTable::add_update(const Fingerprint& fingerprint) { add({.fingerprint = fingerprint}); }

void ResultTable::update(const CheckedResult& result) {
  database_.execute(
      "UPDATE results SET by_norms = ?, doubt = ?, scale = ?, disputed = ?, finding = ? WHERE task = ? AND unit = ?",
      {int64_t{result.doubt.by_norms}, result.doubt.reason, result.doubt.scale, int64_t{result.disputed},
       name_of(result.verdict), result.task, result.unit});
}

bool ResultTable::is_repeat(const CheckedResult& result) const {
  const char* const sql =
      "SELECT 1 FROM results WHERE job_hash = ? AND volunteer = ? AND (late OR ?) "
      "AND epoch = (SELECT epoch FROM leases WHERE unit = ?)";
  return database_.first(sql, {result.job_hash, result.volunteer, int64_t{result.late}, result.unit}).has_value();
}

std::vector<CheckedResult> ResultTable::of_task(int64_t task) const {
  return select("results CROSS JOIN fingerprints ON id = result WHERE task = ? ORDER BY id", {task});
}

std::vector<CheckedResult> ResultTable::latest(int64_t count) const {
  return select(
      "fingerprints CROSS JOIN results ON id = result WHERE epoch = (SELECT epoch FROM project) "
      "ORDER BY result DESC LIMIT ?",
      {count});
}

std::vector<CheckedResult> ResultTable::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT unit, task, volunteer, round, job_hash, stride, late, from_trusted, fingerprint, doubt, scale, disputed, "
      "finding, by_norms FROM {}",
      clause);
  std::vector<CheckedResult> results;
  for (const Row& row : database_.query(sql, values)) {
    results.push_back({.unit = row.integer(0),
                       .task = row.integer(1),
                       .volunteer = row.key(2),
                       .round = row.integer(3),
                       .job_hash = row.hash(4),
                       .expected_norm = row.real(5),
                       .late = row.integer(6) != 0,
                       .from_trusted = row.integer(7) != 0,
                       .fingerprint = decode_fingerprint(row.text(8)),
                       .doubt = {row.text(9), row.real(10), row.integer(13) != 0},
                       .disputed = row.integer(11) != 0,
                       .verdict = enum_in_column<AuditVerdict>(row, 12)});
  }
  return results;
}

}  // namespace lullwork
