// Each accepted lease has credit, which is pending until it is earned or voided. It is stored beside the lease.
#pragma once

#include "core/coordinator/ledger/project_table.h"
#include "core/coordinator/ledger/volunteer_table.h"
#include "core/protocol/messages/credit_messages.h"

namespace lullwork {

struct PendingCredit {
  int64_t unit = 0;
  int64_t task = 0;
  PublicKey volunteer;
  bool late = false;
  // True if the result has passed an audit.
  bool passed = false;
  // This says why the result is doubted, and is empty if it is not.
  std::string doubt;
};

class CreditTable {
 public:
  CreditTable(Database& database, ProjectTable& project, VolunteerTable& volunteers)
      : database_(database), project_(project), volunteers_(volunteers) {}

  // Only pending credit can be earned or voided, so a lease earns at most once.
  void earn(int64_t unit);
  void void_pending(int64_t unit, const std::string& reason);
  // Voids even the credit that was earned, and leaves the totals alone. It is for a volunteer that is being removed.
  void void_all_of(const PublicKey& volunteer);

  std::vector<PendingCredit> pending_of(const PublicKey& volunteer) const;
  // Returns the pending credit that no audit, probation or open round holds up any longer. Late work comes last.
  std::vector<PendingCredit> due() const;
  // Among the volunteer's units that have earned, counts those that were late and unproven, less those that came in
  // time. A unit that was too late for any audit counts tenfold.
  int64_t late_surplus(const PublicKey& volunteer) const;
  CreditReport report(const PublicKey& volunteer, int64_t first_unit) const;

 private:
  std::vector<PendingCredit> select_pending(std::string_view index, std::string_view clause,
                                            const std::vector<SqlValue>& values) const;

  Database& database_;
  ProjectTable& project_;
  VolunteerTable& volunteers_;
};

}  // namespace lullwork
