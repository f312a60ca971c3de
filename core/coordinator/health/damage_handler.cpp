#include "core/coordinator/health/damage_handler.h"

#include <algorithm>

#include "core/coordinator/dispatch.h"
#include "core/coordinator/health/problems.h"
#include "core/coordinator/trust/auditor.h"

namespace lullwork {

void DamageHandler::report(const Hash& hash, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  // The blob may have been deleted on purpose since somebody began to read it.
  if (is_used(hash)) add(transaction, hash);
  transaction.commit();
}

void DamageHandler::record(const Hash& hash, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  add(transaction, hash);
  transaction.commit();
}

void DamageHandler::add(ProjectTransaction& transaction, const Hash& hash) {
  if (!ledger_.damage().add(hash)) return;
  transaction.log_after_commit(
      formatted("The blob {} is missing or damaged.", context_.setup.blobs.path_of(hash).string()));
  transaction.announce_command();
}

void DamageHandler::finish_repair(const Hash& hash, RepairOutcome outcome, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  if (const std::string content = describe_if_vital(hash); outcome == RepairOutcome::failed && !content.empty()) {
    const std::string before = describe();
    ledger_.damage().mark_lost(hash, content);
    if (const std::string after = describe(); after != before) transaction.log_after_commit(after);
  } else {
    ledger_.damage().remove(hash);
    outcome == RepairOutcome::failed ? go_on_without(transaction, hash) : go_on_with(transaction, hash, outcome);
    // Volunteers could not work while the project was paused.
    ledger_.leases().extend_active(transaction.now() + context_.setup.lease_seconds);
    transaction.announce_command();
  }
  transaction.commit();
}

std::string DamageHandler::describe() const { return describe_damage(blobs()); }

StateBlobs DamageHandler::method_blobs() const {
  return context_.setup.method->blobs_in(ledger_.project().read().method_state);
}

bool DamageHandler::is_used(const Hash& hash) const {
  return ledger_.blobs().is_in_use(hash) || !describe_if_vital(hash).empty() || method_blobs().contains(hash);
}

std::string DamageHandler::describe_if_vital(const Hash& hash) const {
  if (std::string input = context_.setup.describe_input(hash); !input.empty()) return input;
  if (ledger_.lines().is_head(hash)) return "the model's weights";
  if (method_blobs().current.contains(hash)) return "the optimiser's state";
  return "";
}

void DamageHandler::go_on_with(ProjectTransaction& transaction, const Hash& hash, RepairOutcome outcome) {
  const char* const how =
      outcome == RepairOutcome::rebuilt ? "was rebuilt from a snapshot and the updates" : "is sound again";
  transaction.log_after_commit(formatted("The blob {} {}.", hash, how));
  // A large blob may have been cut short before its size was recorded.
  if (ledger_.blobs().is_published(hash))
    ledger_.blobs().publish({hash, size_or_zero(context_.setup.blobs.path_of(hash))});
  if (!is_used(hash)) ledger_.blobs().retire(hash);
}

void DamageHandler::go_on_without(ProjectTransaction& transaction, const Hash& hash) {
  const auto reads_blob = [&](int64_t unit) {
    const Lease lease = ledger_.leases().get(unit);
    return lease.role == LeaseRole::work && std::ranges::count(input_blobs(lease.job), hash) > 0;
  };
  const bool restarts_round = ledger_.blobs().is_awaited(hash) || method_blobs().open.contains(hash) ||
                              std::ranges::any_of(ledger_.leases().active_units(), reads_blob);
  if (restarts_round)
    drop_open_work(transaction, "Its round began again, because a file was damaged on the server's disk.");
  Auditor(transaction).on_blob_lost(hash);
  tell_method(transaction, BlobLost{hash});
  if (restarts_round) tell_method(transaction, RoundRestarted{});
  ledger_.blobs().abandon(hash);
  ledger_.project().advance_sequence();
  transaction.log_after_commit(
      formatted("The blob {} cannot be rebuilt. {}", hash,
                restarts_round ? "The open round begins again without it, and its volunteers keep their credit."
                               : "Training does not need it, but an earlier round may be out of reach now."));
}

}  // namespace lullwork
