// Which units are audited, and who gets them a second time.
#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/coordinator/trust/auditor.h"

namespace lullwork {
namespace {

// A unit is sized for its first device, and a twin of another size could tell, and would keep the round waiting.
constexpr double like_speed_ratio = 1.5;
constexpr double slowest_idle_ratio = 2;
constexpr int64_t most_unconfirmed = 3;
constexpr uint64_t spot_check_run = 4;

// Units differ in what they hold.
bool has_room_for(const LeaseRequest& device, const Job& job) {
  return device.memory_bytes == 0 ||
         gpu_memory_bytes(model_and_rows(job).model.shape, partition_of(job)) <= device.memory_bytes;
}

}  // namespace

bool Auditor::is_trusted(const std::string& volunteer) const {
  return !rules_.checks || book_.reputation_of(volunteer).standing == Standing::trusted;
}

// One at a secret place in each run of units, so that the share is reached and not only expected.
bool Auditor::is_picked(int64_t count) const {
  const auto run = static_cast<int64_t>(1 / rules_.audit_share);
  return std::cmp_equal(Random(book_.secret() + (count / run)).below(run), count % run);
}

bool Auditor::would_audit(const std::string& volunteer) const {
  if (!rules_.checks) return false;
  const Reputation reputation = book_.reputation_of(volunteer);
  if (reputation.referee) return false;
  return reputation.standing != Standing::trusted || is_picked(book_.trusted_offers());
}

bool Auditor::is_ahead_of_checks(const std::string& volunteer) const {
  return book_.unconfirmed_results(volunteer) >= most_unconfirmed;
}

// So that two in league, who have made sure of being each other's twins, are not safe either.
bool Auditor::is_spot_checked(int64_t task) const { return Random(~book_.secret() + task).below(spot_check_run) == 0; }

bool Auditor::is_with_referee(int64_t task) const {
  return std::ranges::any_of(ledger_.leases_of(task), [](const LeaseBrief& lease) {
    return lease.role == LeaseRole::referee && lease.state == LeaseState::active;
  });
}

std::optional<CheckedResult> Auditor::referees_result(int64_t task) const {
  for (CheckedResult& result : book_.results_of(task)) {
    if (book_.reputation_of(result.volunteer).referee) return std::move(result);
  }
  return std::nullopt;
}

bool Auditor::may_referee(int64_t task, const std::string& volunteer, const LeaseRequest& device) const {
  if (is_with_referee(task) || !has_room_for(device, lease_of(task).job)) return false;
  // Only the device that made the first replay knows in which precision it did.
  const std::optional<CheckedResult> first = referees_result(task);
  return !first || (first->volunteer == volunteer && lease_of(first->unit).device == device.device);
}

std::optional<Replay> Auditor::replay_for(const std::string& volunteer, const LeaseRequest& device,
                                          bool would_wait) const {
  const Reputation asker = book_.reputation_of(volunteer);
  for (const Audit& audit : book_.audits()) {
    if (audit.for_referee) {
      if (asker.referee && may_referee(audit.task, volunteer, device))
        return Replay{lease_of(audit.task), LeaseRole::referee};
      continue;
    }
    const double ratio = device.tokens_per_second / audit.speed;
    const bool fits =
        would_wait ? ratio >= 1 / slowest_idle_ratio : ratio >= 1 / like_speed_ratio && ratio <= like_speed_ratio;
    if (!fits) continue;
    const std::vector<LeaseBrief> leases = ledger_.leases_of(audit.task);
    const auto is_live = [](const LeaseBrief& lease) {
      return lease.state == LeaseState::active || lease.state == LeaseState::accepted;
    };
    if (std::ranges::count_if(leases, is_live) != 1 ||
        std::ranges::count(leases, volunteer, &LeaseBrief::volunteer) > 0)
      continue;
    const LeaseBrief& first = *std::ranges::find_if(leases, is_live);
    const std::string& other = first.volunteer;
    // The round was cut for this device too, and the rows that it left would keep all the others waiting.
    if (!would_wait && first.state == LeaseState::active && is_trusted(other)) continue;
    // A newcomer needs more than one witness.
    if (!would_wait && asker.standing != Standing::trusted && asker.first_witness == other) continue;
    if (Lease lease = lease_of(audit.task); has_room_for(device, lease.job)) return Replay{std::move(lease)};
  }
  return std::nullopt;
}

void Auditor::on_offered(const Lease& lease, double speed) {
  if (!rules_.checks) return;
  const bool audited = would_audit(lease.volunteer);
  const Reputation reputation = book_.reputation_of(lease.volunteer);
  if (reputation.standing == Standing::trusted && !reputation.referee) book_.count_trusted_offer();
  if (!audited) return;
  book_.save_audit({.task = lease.task, .speed = speed});
  book_.pin(lease.task, input_blobs(lease.job));
  host_.note_work();
}

Lease Auditor::lease_of(int64_t unit) const {
  std::optional<Lease> lease = ledger_.find_lease(unit);
  if (!lease) fail("The ledger has lost unit {}.", unit);
  return std::move(*lease);
}

}  // namespace lullwork
