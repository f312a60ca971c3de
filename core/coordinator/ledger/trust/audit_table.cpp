#include "core/coordinator/ledger/trust/audit_table.h"

#include "core/base/text/text.h"
#include "core/coordinator/ledger/columns.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

// The table stores a phase as the columns for_referee and agreed.
AuditPhase phase_from_columns(bool for_referee, bool agreed) {
  if (for_referee) return agreed ? AuditPhase::awaiting_confirmation : AuditPhase::awaiting_referee;
  return agreed ? AuditPhase::twins_passed : AuditPhase::awaiting_twin;
}

Delivery delivery_from_columns(int64_t told_unit, bool told_doubted, bool method_done) {
  if (method_done) return Delivery::unwanted;
  if (told_unit == 0) return Delivery::pending;
  return told_doubted ? Delivery::delivered_as_doubted : Delivery::delivered;
}

}  // namespace

Audit AuditTable::of_task(int64_t task) const {
  const std::vector<Audit> found = select("WHERE task = ?", {task});
  return found.empty() ? Audit{.task = task} : found.front();
}

// A referee may be far behind, so doubted results come first, and then newcomers who have passed nothing yet.
std::vector<Audit> AuditTable::all() const {
  return select(
      "ORDER BY (SELECT max(2 * (doubt != '' OR disputed) + (standing = 'probation' AND passes = 0)) FROM results "
      "JOIN volunteers ON key = volunteer WHERE results.task = audits.task AND finding = '') DESC, agreed, task",
      {});
}

bool AuditTable::empty() const { return !database_.first("SELECT 1 FROM audits LIMIT 1"); }

std::vector<Audit> AuditTable::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT task, for_referee, agreed, told_unit, told_doubted, method_done, speed, hold_until, referee_until, "
      "declined FROM audits {}",
      clause);
  std::vector<Audit> found;
  for (const Row& row : database_.query(sql, values)) {
    found.push_back({.task = row.integer(0),
                     .phase = phase_from_columns(row.integer(1) != 0, row.integer(2) != 0),
                     .delivery = delivery_from_columns(row.integer(3), row.integer(4) != 0, row.integer(5) != 0),
                     .delivered_unit = row.integer(3),
                     .speed = row.real(6),
                     .twin_deadline = row.real(7),
                     .referee_deadline = row.real(8),
                     .server_declined = row.integer(9) != 0});
  }
  return found;
}

void AuditTable::save(const Audit& audit) {
  if (!audit.is_open()) {
    database_.execute("DELETE FROM audits WHERE task = ?", {audit.task});
    database_.execute("DELETE FROM checks WHERE task = ?", {audit.task});
    database_.execute("DELETE FROM pins WHERE task = ?", {audit.task});
    return;
  }
  database_.execute(
      "REPLACE INTO audits (task, for_referee, agreed, told_unit, told_doubted, method_done, speed, hold_until, "
      "referee_until, declined) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {audit.task, int64_t{audit.needs_referee()}, int64_t{audit.twins_agree()}, audit.delivered_unit,
       int64_t{audit.delivery == Delivery::delivered_as_doubted}, int64_t{audit.delivery == Delivery::unwanted},
       audit.speed, audit.twin_deadline, audit.referee_deadline, int64_t{audit.server_declined}});
}

void AuditTable::save_check(int64_t task, const Job& job, int64_t tokens) {
  database_.execute("REPLACE INTO checks VALUES (?, ?, ?)", {task, job_to_text(job), tokens});
  pin(task, input_blobs(job));
}

Lease AuditTable::with_check(Lease lease) const {
  if (const std::optional<Row> row = database_.first("SELECT job, tokens FROM checks WHERE task = ?", {lease.task})) {
    lease.job = job_from_text(row->text(0));
    lease.tokens = row->integer(1);
  }
  return lease;
}

void AuditTable::pin(int64_t task, const std::vector<Hash>& blobs) {
  for (const Hash& hash : blobs) database_.execute("INSERT OR IGNORE INTO pins VALUES (?, ?)", {task, hash});
}

std::vector<int64_t> AuditTable::tasks_pinning(const Hash& hash) const {
  return first_column(database_.query("SELECT task FROM pins WHERE hash = ?", {hash}), &Row::integer);
}

int64_t AuditTable::unconfirmed_results(const PublicKey& volunteer) const {
  const char* const sql =
      "SELECT count(*) FROM audits CROSS JOIN results USING (task) WHERE volunteer = ? AND finding = '' "
      "AND (doubt != '' OR NOT agreed) AND NOT declined";
  return database_.query(sql, {volunteer}).at(0).integer(0);
}

}  // namespace lullwork
