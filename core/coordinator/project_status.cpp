#include "core/coordinator/project_status.h"

#include "core/coordinator/health/problems.h"

namespace lullwork {

ProjectStatus read_status(Ledger& ledger, ProjectStatus description, const Workload& workload) {
  const Transaction snapshot = ledger.transaction(Transaction::Kind::read);
  ProjectStatus status = std::move(description);
  status.costs = estimate_costs(workload, ledger.project().recent_round_seconds());
  const ProjectControls controls = ledger.project().controls(status);
  status.state = controls.state;
  status.invite_only = controls.invite_only;
  status.round = controls.round;
  status.rounds = controls.rounds;
  status.target_tokens = controls.target_tokens;
  ledger.project().fill_totals(status);
  status.curve = ledger.curve().points();
  status.best = ledger.curve().best();
  status.full = ledger.curve().full();
  describe_problems(ledger, ledger.leases().any_active(), status);
  return status;
}

}  // namespace lullwork
