#include "core/coordinator/project_transaction.h"

#include "core/coordinator/trash.h"
#include "core/coordinator/trust/settlement.h"

namespace lullwork {

ProjectTransaction::ProjectTransaction(ProjectContext& context, double uptime)
    : context_(context),
      transaction_(context.ledger.transaction()),
      rules_(context.ledger.project().rules()),
      now_(context.clock.advance(uptime, rules_.paused || context.disk.is_full() || !context.ledger.damage().empty())),
      may_bring_work_(rules_.commands != context.commands_seen) {}

void ProjectTransaction::add_to_audit_log(const AuditNote& note) {
  ledger().audit_log().add(setup().wall_clock(), note);
}

void ProjectTransaction::announce_command() {
  ledger().project().count_command();
  announce_work();
}

void ProjectTransaction::save_traffic() {
  if (traffic_saved_ || context_.unsaved_traffic == Traffic{}) return;
  ledger().project().add_traffic(context_.unsaved_traffic);
  traffic_saved_ = true;
}

void ProjectTransaction::commit() {
  finish_project_if_settled();
  std::vector<Hash> garbage;
  if (may_bring_work_) {
    garbage = ledger().blobs().collect_garbage(setup().blobs);
    save_traffic();
  }
  transaction_.commit();
  context_.commands_seen = rules_.commands;
  if (traffic_saved_) context_.unsaved_traffic = {};
  if (may_bring_work_) ++context_.changes;
  for (const DeviceKey& device : devices_without_lease_) context_.devices.remove_working(device);
  // Blobs are discarded only now, when no state that names them can come back.
  for (const Hash& hash : garbage) move_to_trash(setup().blobs, hash);
  for (const std::string& message : messages_) setup().log(message);
}

void ProjectTransaction::finish_project_if_settled() {
  const ProjectRecord project = ledger().project().read();
  if (!project.method_finished || project.progress.finished || !ledger().audits().empty()) return;
  ledger().project().mark_finished();
  settle_credit(ledger());
  ledger().project().advance_sequence();
  log_after_commit("The project is finished.");
  announce_work();
}

}  // namespace lullwork
