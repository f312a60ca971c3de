#include "core/coordinator/ledger/credit_table.h"

#include "core/base/text/text.h"
#include "core/jobs/kinds/rollout_job.h"

namespace lullwork {

void CreditTable::earn(int64_t unit) {
  const std::optional<Row> row = database_.first(
      "UPDATE leases SET credit = 'earned' WHERE unit = ? AND credit = 'pending' RETURNING volunteer, tokens", {unit});
  if (row) volunteers_.add_credit(row->key(0), row->integer(1));
}

void CreditTable::void_pending(int64_t unit, const std::string& reason) {
  database_.execute("UPDATE leases SET credit = 'void', reason = ? WHERE unit = ? AND credit = 'pending'",
                    {reason, unit});
  project_.add_traffic({.rejected = 1});
}

void CreditTable::void_all_of(const PublicKey& volunteer) {
  database_.execute("UPDATE leases SET credit = 'void' WHERE volunteer = ?", {volunteer});
}

std::vector<PendingCredit> CreditTable::pending_of(const PublicKey& volunteer) const {
  return select_pending("pending_credit", "leases.volunteer = ?", {volunteer});
}

// Newcomers who never came back have pending credit until the end. The smaller index skips them until then.
std::vector<PendingCredit> CreditTable::due() const {
  const std::string unaudited = "leases.task NOT IN (SELECT task FROM audits) ORDER BY late, unit";
  if (project_.read().progress.finished) return select_pending("pending_credit", unaudited, {});
  // Generated text is often verified only after its round has ended. A late result is never verified.
  return select_pending("trusted_credit",
                        "of_trusted AND (leases.epoch < project.epoch OR (leases.round <= project.round AND "
                        "(finding != '' OR late OR leases.job ->> 'kind' != ?))) AND " +
                            unaudited,
                        {std::string(RolloutJob::kind)});
}

std::vector<PendingCredit> CreditTable::select_pending(std::string_view index, std::string_view clause,
                                                       const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT unit, task, leases.volunteer, late, finding = 'passed', doubt FROM project CROSS JOIN leases "
      "INDEXED BY {} CROSS JOIN results USING (task, unit) WHERE state = 'accepted' AND credit = 'pending' AND {}",
      index, clause);
  std::vector<PendingCredit> found;
  for (const Row& row : database_.query(sql, values))
    found.push_back(
        {row.integer(0), row.integer(1), row.key(2), row.integer(3) != 0, row.integer(4) != 0, row.text(5)});
  return found;
}

int64_t CreditTable::late_surplus(const PublicKey& volunteer) const {
  const char* const sql =
      "SELECT sum(iif(late, CASE finding WHEN 'passed' THEN 0 WHEN 'unproven' THEN 1 ELSE 10 END, -1)) FROM leases "
      "JOIN results USING (task, unit) WHERE leases.volunteer = ? AND credit = 'earned'";
  return database_.query(sql, {volunteer}).at(0).integer(0);
}

CreditReport CreditTable::report(const PublicKey& volunteer, int64_t first_unit) const {
  const Reputation reputation = volunteers_.reputation_of(volunteer);
  CreditReport report{volunteer, first_unit, reputation.standing, reputation.reason};
  for (const Row& row : database_.query(
           "SELECT unit, credit, iif(credit = 'void', reason, '') FROM leases WHERE volunteer = ? AND unit >= ? AND "
           "state = 'accepted' ORDER BY unit LIMIT ?",
           {volunteer, first_unit, credit_report_size})) {
    report.units.push_back({row.integer(0), enum_or_unknown<CreditState>(row.text(1)), row.text(2)});
  }
  return report;
}

}  // namespace lullwork
