// Reputations changes volunteers' standings as they pass or fail audits, or as the owner commands.
#pragma once

#include "core/coordinator/project_transaction.h"
#include "core/coordinator/trust/audit_events.h"

namespace lullwork {

// A Reputations object works within one transaction, and writes each change of standing to the audit log.
class Reputations {
 public:
  explicit Reputations(ProjectTransaction& transaction)
      : transaction_(transaction), volunteers_(transaction.ledger().volunteers()), rules_(transaction.setup().trust) {}

  void record_pass(const audit_effect::Pass& pass);
  // Only a volunteer on probation becomes trusted.
  void trust(const PublicKey& volunteer, const std::string& reason);
  // Puts a quarantined or banned volunteer back on probation.
  void pardon(const PublicKey& volunteer, const std::string& reason);
  void end_quarantine_if_due(const PublicKey& volunteer);

  // These two return the reason that the volunteer is given, and the caller must then revoke the volunteer's work.
  // A conviction returns nothing if the volunteer was excluded already.
  std::optional<std::string> record_conviction(const audit_effect::Convict& conviction);
  std::string ban(const PublicKey& volunteer);

 private:
  std::string exclude(const PublicKey& volunteer, const Reputation& reputation);

  ProjectTransaction& transaction_;
  VolunteerTable& volunteers_;
  const TrustRules& rules_;
};

}  // namespace lullwork
