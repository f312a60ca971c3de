#include "core/coordinator/leasing/lease_keeper.h"

#include <algorithm>

#include "core/coordinator/dispatch.h"
#include "core/coordinator/health/divergence_guard.h"
#include "core/coordinator/method_store.h"
#include "core/coordinator/trust/auditor.h"

namespace lullwork {

Lease LeaseKeeper::held_by(const PublicKey& volunteer, int64_t unit) const {
  std::optional<Lease> lease = ledger_.leases().find(unit);
  if (!lease) throw Refusal(RefusalCode::not_found, formatted("There is no unit {}.", unit));
  if (lease->volunteer != volunteer)
    throw Refusal(RefusalCode::not_your_lease, formatted("Unit {} is leased to somebody else.", unit));
  return std::move(*lease);
}

bool LeaseKeeper::renew(const FromVolunteer<ProgressReport>& report, double uptime) {
  // The transaction begins before the lease is read, since the owner may be closing the lease from another process.
  ProjectTransaction transaction(context_, uptime);
  Lease lease = held_by(report.volunteer, report.message.unit);
  if (lease.state != LeaseState::active) return false;
  if (report.message.progress > lease.progress) {
    lease.progress = report.message.progress;
    lease.deadline =
        std::max(lease.deadline, std::min(lease.max_deadline, transaction.now() + context_.setup.lease_seconds));
    ledger_.leases().update(lease);
    ledger_.project().save_clock(transaction.now());
    transaction.commit();
  }
  return true;
}

void LeaseKeeper::release(const FromVolunteer<Release>& release, double uptime) {
  const DeviceKey device{release.volunteer, release.message.device};
  context_.devices.remove_idle(device);
  context_.seating.leave(device);
  const std::optional<int64_t> held = ledger_.leases().active_unit(device);
  if (!held) return;
  ProjectTransaction transaction(context_, uptime);
  const std::string& failure = release.message.failure;
  end_lease(transaction, *held, LeaseState::ended,
            failure.empty() ? "It was handed back." : "Its device failed, and says: " + failure);
  if (!failure.empty()) DivergenceGuard(transaction).note_failure(device, release.message);
  transaction.commit();
}

std::string LeaseKeeper::accept(const FromVolunteer<Result>& result, const std::string& envelope, double uptime,
                                const Fingerprint& fingerprint) {
  const ProjectSetup& setup = context_.setup;
  ProjectTransaction transaction(context_, uptime);
  Lease lease = held_by(result.volunteer, result.message.unit);
  if (lease.is_settled()) return settled_receipt(lease, envelope);
  const bool late = lease.state == LeaseState::ended;
  for (const auto& [name, blob] : result.message.blobs)
    ledger_.blobs().hold(context_.require_stored(blob.hash), lease.task, late ? 0 : lease.round);
  lease.state = LeaseState::accepted;
  lease.result = envelope;
  const bool is_checked = setup.trust.checks || ledger_.audits().of_task(lease.task).is_open();
  lease.receipt = sign(setup.key, Receipt{lease.unit, lease.volunteer, result_hash(envelope), lease.tokens,
                                          is_checked ? CreditState::pending : CreditState::earned, late});
  ledger_.leases().update(lease);
  if (!late) ledger_.failures().note_result(lease.holder());
  if (is_checked) {
    Auditor(transaction).on_result(lease, fingerprint, late);
  } else {
    ledger_.credit().earn(lease.unit);
    if (!late) tell_method(transaction, arrival_of(lease, setup));
  }
  transaction.commit();
  if (late) return lease.receipt;
  // The device will ask again in a moment, so the method should count on it when it sizes the next units.
  if (const std::optional<double> speed = context_.devices.remove_working(lease.holder()))
    context_.devices.add_idle(lease.holder(),
                              {.speed = *speed, .last_seen = uptime, .trusted = context_.is_trusted(lease.volunteer)});
  return lease.receipt;
}

void LeaseKeeper::reject(int64_t unit, const std::string& reason, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  end_lease(transaction, unit, LeaseState::rejected, reason);
  transaction.commit();
}

void LeaseKeeper::end_overdue(ProjectTransaction& transaction) {
  for (const int64_t unit : ledger_.leases().overdue_units(transaction.now())) {
    // The device loses its seat too, or devices that take work and never do it could fill all the seats.
    context_.seating.leave(ledger_.leases().get(unit).holder());
    end_lease(transaction, unit, LeaseState::ended, "Its lease ran out.");
  }
}

std::string settled_receipt(const Lease& lease, const std::string& envelope) {
  if (lease.state == LeaseState::accepted && result_hash(lease.result) == result_hash(envelope)) return lease.receipt;
  throw Refusal(RefusalCode::already_settled, lease.state == LeaseState::accepted
                                                  ? formatted("Unit {} already has another result.", lease.unit)
                                                  : formatted("Unit {} was rejected. {}", lease.unit, lease.reason));
}

}  // namespace lullwork
