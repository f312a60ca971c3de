// The audit table has a row for each open audit, and pins the blobs that a replay of its task would read.
#pragma once

#include "core/coordinator/leasing/lease.h"
#include "core/coordinator/trust/audit.h"
#include "core/storage/database.h"

namespace lullwork {

class AuditTable {
 public:
  explicit AuditTable(Database& database) : database_(database) {}

  // Returns an audit in the phase `none` if the task has no open audit.
  Audit of_task(int64_t task) const;
  // Returns the open audits, the most urgent first.
  std::vector<Audit> all() const;
  bool empty() const;
  // Saving an audit in the phase `none` deletes its row and its pins.
  void save(const Audit& audit);

  // A referee runs this job in place of the task's own. It is pinned and deleted with the open audit.
  void save_check(int64_t task, const Job& job, int64_t tokens);
  // Gives the task's first lease the job and the tokens of its check, if it has one.
  Lease with_check(Lease lease) const;
  void pin(int64_t task, const std::vector<Hash>& blobs);
  std::vector<int64_t> tasks_pinning(const Hash& hash) const;

  // Counts the volunteer's results that the server's trainer has yet to replay, and that no twin agrees with.
  int64_t unconfirmed_results(const PublicKey& volunteer) const;

 private:
  std::vector<Audit> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database& database_;
};

}  // namespace lullwork
