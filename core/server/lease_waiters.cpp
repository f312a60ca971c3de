#include "core/server/lease_waiters.h"

#include <algorithm>

#include "core/server/guards/read_gate.h"

namespace lullwork {

void LeaseWaiters::answer_or_hold(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request,
                                  const std::shared_ptr<Reply>& reply, double uptime) {
  // A device has at most one request waiting. An older one would otherwise take the lease that a newer one was given.
  dismiss(coordinator, request.volunteer, request.message.device);
  const LeaseOutcome outcome = lease_if_readable(coordinator, request, uptime);
  if (outcome.worth_waiting && request.message.wait_seconds > 0) {
    const int64_t last_unit = coordinator.seating().last_unit_of({request.volunteer, request.message.device});
    const auto later = std::ranges::upper_bound(waiters_, last_unit, {}, &Waiter::last_unit);
    waiters_.insert(later, {request, reply, uptime + request.message.wait_seconds, last_unit});
  } else {
    reply->send({200, encode_answer(outcome.answer)});
  }
}

void LeaseWaiters::dismiss(Coordinator& coordinator, const PublicKey& volunteer, const std::string& device) {
  waiters_.remove_if([&](const Waiter& waiter) {
    if (waiter.request.volunteer != volunteer || waiter.request.message.device != device) return false;
    waiter.reply->send({200, encode_answer(LeaseAnswer{.manifest = manifest_if_readable(coordinator, volunteer),
                                                       .reason = "This device sent a newer request."})});
    return true;
  });
}

int64_t LeaseWaiters::serve(Coordinator& coordinator, double uptime) {
  const int64_t changes = coordinator.changes();
  // Clients that have gone are released first, so that no rows are reserved for them.
  waiters_.remove_if([&](const Waiter& waiter) {
    const bool gone = waiter.reply->client_is_gone();
    if (gone) coordinator.leases().release({waiter.request.volunteer, {waiter.request.message.device}}, uptime);
    return gone;
  });
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    waiter->request.message.wait_seconds = std::max(0.0, waiter->deadline - uptime);
    const bool time_is_up = uptime >= waiter->deadline;
    if (changes != changes_seen_ || time_is_up) {
      const LeaseOutcome outcome = lease_if_readable(coordinator, waiter->request, uptime);
      if (!outcome.worth_waiting || time_is_up) {
        waiter->reply->send({200, encode_answer(outcome.answer)});
        waiter = waiters_.erase(waiter);
        continue;
      }
    }
    ++waiter;
  }
  changes_seen_ = changes;
  return changes;
}

}  // namespace lullwork
