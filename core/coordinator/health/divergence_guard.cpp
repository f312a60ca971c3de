#include "core/coordinator/health/divergence_guard.h"

#include "core/coordinator/health/divergence.h"
#include "core/coordinator/health/problems.h"

namespace lullwork {

void DivergenceGuard::check_curve() {
  const int64_t first_round = ledger_.divergence().read().first_watched_round;
  const std::optional<LossPoint> lowest = ledger_.curve().lowest(first_round);
  if (!lowest) return;
  if (const auto reason = divergence_in(ledger_.curve().latest(first_round, lasting_measurements), *lowest))
    pause(*reason);
}

void DivergenceGuard::pause(const std::string& reason, const std::string& advice) {
  const DivergenceRecord before = ledger_.divergence().read();
  if (before.paused_itself && !before.reason.empty()) return;
  ledger_.divergence().save({reason, true, before.first_watched_round, advice});
  ledger_.project().set_paused(true, "");
  transaction_.announce_command();
  log_problem();
}

void DivergenceGuard::note_failure(const DeviceKey& device, const Release& release) {
  ledger_.failures().add(device, release);
  if (release.not_finite && ledger_.failures().units_are_not_finite() && !ledger_.leases().any_active()) log_problem();
}

// An owner who resumes a diverged project without going back wants to see whether it recovers from here.
void DivergenceGuard::on_resumed() {
  const DivergenceRecord before = ledger_.divergence().read();
  ledger_.divergence().save(
      {.first_watched_round = before.reason.empty() ? before.first_watched_round : ledger_.project().round()});
  ledger_.failures().forget_not_finite();
}

void DivergenceGuard::on_rolled_back(int64_t round) {
  const DivergenceRecord before = ledger_.divergence().read();
  ledger_.divergence().save(
      {.paused_itself = before.paused_itself,
       .first_watched_round = before.first_watched_round > round ? 0 : before.first_watched_round});
  ledger_.failures().forget_not_finite();
}

void DivergenceGuard::log_problem() {
  ProjectStatus status{.round = ledger_.project().round(), .best = ledger_.curve().best()};
  describe_problems(ledger_, /*any_active_lease=*/false, status);
  transaction_.log_after_commit(status.problem);
}

}  // namespace lullwork
