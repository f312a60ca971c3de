// A ProjectTransaction is a transaction of the ledger, together with the things that may happen only after its commit.
#pragma once

#include "core/coordinator/project_context.h"

namespace lullwork {

class ProjectTransaction {
 public:
  // Takes the ledger's write lock, and advances the project's clock.
  ProjectTransaction(ProjectContext& context, double uptime);

  ProjectContext& context() { return context_; }
  Ledger& ledger() { return context_.ledger; }
  const ProjectSetup& setup() const { return context_.setup; }
  // These two return the project's time and the owner's rules as they were when the transaction began.
  double now() const { return now_; }
  const OwnerRules& rules() const { return rules_; }

  void log_after_commit(std::string message) { messages_.push_back(std::move(message)); }
  void add_to_audit_log(const AuditNote& note);
  // Says that a waiting device or one of the server's trainers may have something to do now.
  void announce_work() { may_bring_work_ = true; }
  // Announces work in a way that the server notices even if it runs in another process.
  void announce_command();
  // The device no longer counts as working once the transaction is committed.
  void note_lease_lost(DeviceKey device) { devices_without_lease_.push_back(std::move(device)); }
  void save_traffic();

  // Also finishes the project if nothing is left to do, and discards the blobs that are no longer needed.
  void commit();

 private:
  void finish_project_if_settled();

  ProjectContext& context_;
  Transaction transaction_;
  OwnerRules rules_;
  double now_;
  bool may_bring_work_;
  bool traffic_saved_ = false;
  std::vector<DeviceKey> devices_without_lease_;
  std::vector<std::string> messages_;
};

}  // namespace lullwork
