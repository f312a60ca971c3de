#include "core/coordinator/trust/audit_store.h"

#include "core/coordinator/trust/audit_machine.h"

namespace lullwork {
namespace {

TaskState load_task(const Ledger& ledger, const TrustRules& rules, int64_t task) {
  TaskState state{.audit = ledger.audits().of_task(task),
                  .results = ledger.results().of_task(task),
                  .leases = ledger.leases().of_task(task),
                  .published_round = ledger.project().round(),
                  .referee_wait_seconds = 3600 * rules.referee_hours};
  if (!state.results.empty()) {
    Lease first = ledger.leases().get(task);
    state.job = std::move(first.job);
    state.tokens = first.tokens;
  }
  return state;
}

void save_task(Ledger& ledger, const TaskState& before, const TaskState& after) {
  for (size_t i = 0; i < after.results.size(); ++i) {
    const CheckedResult& old = before.results[i];
    const CheckedResult& result = after.results[i];
    if (result.doubt != old.doubt || result.disputed != old.disputed || result.verdict != old.verdict)
      ledger.results().update(result);
  }
  if (after.audit == before.audit) return;
  ledger.audits().save(after.audit);
  const int64_t task = after.audit.task;
  if (after.audit.is_open() && !before.audit.is_open())
    ledger.audits().pin(task, input_blobs(ledger.leases().get(task).job));
}

}  // namespace

std::vector<AuditEffect> apply_audit_event(ProjectTransaction& transaction, int64_t task, const AuditEvent& event) {
  Ledger& ledger = transaction.ledger();
  const TaskState before = load_task(ledger, transaction.setup().trust, task);
  AuditTransition transition = audit_transition(before, event, transaction.now(), ledger.sampling().secret());
  save_task(ledger, before, transition.state);
  return std::move(transition.effects);
}

}  // namespace lullwork
