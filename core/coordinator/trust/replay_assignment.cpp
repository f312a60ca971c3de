#include "core/coordinator/trust/replay_assignment.h"

#include <algorithm>

#include "core/coordinator/trust/audit_machine.h"

namespace lullwork {
namespace {

// A unit is sized for its first device. A twin of another speed could tell that it is one, and would delay the round.
constexpr double max_speed_ratio = 1.5;
constexpr double max_idle_slowdown = 2;

// Units differ in how much of the model they hold.
bool has_memory_for(const LeaseRequest& device, const Job& job) {
  return device.memory_bytes == 0 ||
         gpu_memory_bytes(profile_of(job).model.shape, partition_of(job)) <= device.memory_bytes;
}

bool may_referee(const Ledger& ledger, int64_t task, const FromVolunteer<LeaseRequest>& request) {
  if (is_with_referee(ledger.leases().of_task(task)) || !has_memory_for(request.message, ledger.leases().get(task).job))
    return false;
  // Only the device that made the first replay knows in which precision it did.
  const std::optional<CheckedResult> first = first_referee_result(ledger, task);
  return !first || ledger.leases().get(first->unit).holder() == DeviceKey{request.volunteer, request.message.device};
}

bool may_be_twin(const ProjectContext& context, const Audit& audit, const FromVolunteer<LeaseRequest>& request,
                 const Reputation& reputation, AskerState asker) {
  const double ratio = request.message.tokens_per_second / audit.speed;
  const bool speed_fits = asker == AskerState::idle ? ratio >= 1 / max_idle_slowdown
                                                    : ratio >= 1 / max_speed_ratio && ratio <= max_speed_ratio;
  if (!speed_fits) return false;
  const std::vector<LeaseSummary> leases = context.ledger.leases().of_task(audit.task);
  const auto is_live = [](const LeaseSummary& lease) {
    return lease.is_active() || lease.state == LeaseState::accepted;
  };
  if (std::ranges::count_if(leases, is_live) != 1 ||
      std::ranges::count(leases, request.volunteer, &LeaseSummary::volunteer) > 0)
    return false;
  if (asker == AskerState::busy) {
    const LeaseSummary& first = *std::ranges::find_if(leases, is_live);
    // The round was divided with this device in mind, and the rows that it left would keep all the others waiting.
    if (first.is_active() && context.is_trusted(first.volunteer)) return false;
    // A newcomer needs more than one witness.
    if (reputation.standing != Standing::trusted && reputation.first_witness == first.volunteer) return false;
  }
  return has_memory_for(request.message, context.ledger.leases().get(audit.task).job);
}

}  // namespace

std::optional<ReplayAssignment> assign_replay(const ProjectContext& context, const FromVolunteer<LeaseRequest>& request,
                                              AskerState asker) {
  const Ledger& ledger = context.ledger;
  const Reputation reputation = ledger.volunteers().reputation_of(request.volunteer);
  for (const Audit& audit : ledger.audits().all()) {
    if (audit.needs_referee()) {
      if (reputation.referee && may_referee(ledger, audit.task, request))
        return ReplayAssignment{ledger.audits().with_check(ledger.leases().get(audit.task)), LeaseRole::referee};
    } else if (may_be_twin(context, audit, request, reputation, asker)) {
      return ReplayAssignment{ledger.leases().get(audit.task), LeaseRole::twin};
    }
  }
  return std::nullopt;
}

std::optional<CheckedResult> first_referee_result(const Ledger& ledger, int64_t task) {
  for (CheckedResult& result : ledger.results().of_task(task)) {
    // A referee's own rollouts are not a replay of anything.
    if (result.unit == task && !can_be_replayed(ledger.leases().get(task).job)) continue;
    if (ledger.volunteers().reputation_of(result.volunteer).referee) return std::move(result);
  }
  return std::nullopt;
}

}  // namespace lullwork
