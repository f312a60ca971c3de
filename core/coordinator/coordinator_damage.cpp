// What the coordinator does about a blob that has been damaged on its disk.
#include <algorithm>

#include "core/coordinator/change.h"

namespace lullwork {

bool Coordinator::uses_blob(const std::string& hash) const {
  return ledger_.blobs().is_in_use(hash) || !describe_if_vital(hash).empty() ||
         setup_.method->blobs_in(ledger_.project().method_state).contains(hash);
}

std::string Coordinator::describe_if_vital(const std::string& hash) const {
  if (std::string input = setup_.describe_input(hash); !input.empty()) return input;
  if (ledger_.is_head(hash)) return "the model's weights";
  if (setup_.method->blobs_in(ledger_.project().method_state).current.contains(hash)) return "the optimiser's state";
  return "";
}

void Coordinator::report_damage(const std::string& hash, double uptime) {
  Change change(*this, uptime);
  // The blob may have been deleted on purpose since somebody began to read it.
  if (uses_blob(hash)) change.add_damage(hash);
  change.commit();
}

void Coordinator::finish_repair(const std::string& hash, Repair outcome, double uptime) {
  Change change(*this, uptime);
  HealthLedger& health = ledger_.health();
  if (const std::string content = describe_if_vital(hash); outcome == Repair::failed && !content.empty()) {
    const std::string before = health.describe_damage();
    health.mark_lost(hash, content);
    if (const std::string now = health.describe_damage(); now != before) change.remark(now);
    change.commit();
    return;
  }
  health.remove_damage(hash);
  if (outcome == Repair::failed) {
    go_on_without(hash, change);
  } else {
    const char* const how =
        outcome == Repair::rebuilt ? "was rebuilt from a snapshot and the updates" : "is sound again";
    change.remark(formatted("The blob {} {}.", hash, how));
    // A large blob may have been cut short before its size was recorded.
    if (is_published(hash)) ledger_.blobs().publish({hash, size_or_zero(setup_.blobs.path_of(hash))});
    if (!uses_blob(hash)) ledger_.blobs().retire(hash);
  }
  // Volunteers could not work meanwhile.
  ledger_.extend_active_leases(change.now() + setup_.lease_seconds);
  change.announce_order();
  change.commit();
}

void Coordinator::go_on_without(const std::string& hash, Change& change) {
  const auto reads_it = [&](int64_t unit) {
    const std::optional<Lease> lease = ledger_.find_lease(unit);
    return lease && lease->role == LeaseRole::work && std::ranges::count(input_blobs(lease->job), hash) > 0;
  };
  const bool restarts = ledger_.blobs().is_awaited(hash) ||
                        setup_.method->blobs_in(ledger_.project().method_state).open.contains(hash) ||
                        std::ranges::any_of(ledger_.active_units(), reads_it);
  if (restarts) change.drop_open_work("Its round began again, because a file was damaged on the server's disk.");
  change.auditor().on_blob_lost(hash);
  change.tell_method(BlobLost{hash});
  if (restarts) change.tell_method(RoundRestarted{});
  ledger_.blobs().give_up(hash);
  ledger_.advance_sequence();
  change.remark(formatted("The blob {} cannot be rebuilt. {}", hash,
                          restarts ? "The open round begins again without it, and its volunteers keep their credit."
                                   : "Training does not need it, but an earlier round may be out of reach now."));
}

}  // namespace lullwork
