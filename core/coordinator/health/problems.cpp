#include "core/coordinator/health/problems.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr size_t max_named_blobs = 8;

constexpr std::string_view lower_the_rates = "Lower recipe.muon_rate and recipe.adam_rate in project.toml.";

std::string last_good_round(const ProjectStatus& status) {
  if (!status.best) return "";
  const auto [round, tokens, loss] = *status.best;
  const std::string good = formatted(" The last good round is {}, with a held-out loss of {:.3f}.", round, loss);
  return round == status.round ? good : formatted("{} Go back to it with lullwork rollback --round {}.", good, round);
}

}  // namespace

std::string describe_damage(const std::vector<DamageRecord>& damaged) {
  std::vector<std::string> names;
  for (const DamageRecord& blob : damaged) {
    if (!blob.lost_content.empty() && names.size() < max_named_blobs)
      names.push_back(formatted("blobs/{} ({})", blob.hash, blob.lost_content));
  }
  if (names.empty()) return "";
  return formatted(
      "The project is paused, because this is missing or damaged and cannot be rebuilt: {}. Restore a backup into "
      "another folder and copy the file from there, and the project goes on by itself. A rollback to an earlier round "
      "also replaces the weights and the optimiser's state.",
      joined(names, ", "));
}

void describe_problems(const Ledger& ledger, bool any_active_lease, ProjectStatus& status) {
  status.failures = ledger.failures().commonest_reasons();
  const DivergenceRecord record = ledger.divergence().read();
  const bool is_stuck = !status.finished() && !any_active_lease && ledger.failures().units_are_not_finite();
  status.diverged = !record.reason.empty() || is_stuck;
  const std::string_view then_resume = record.paused_itself ? " Then run lullwork resume." : "";
  if (!record.advice.empty()) {
    status.problem =
        formatted("The project has paused itself. {} {} To go on, run lullwork resume.", record.reason, record.advice);
  } else if (!record.reason.empty()) {
    status.problem = formatted("Training has diverged. {}{} {}{}", record.reason, last_good_round(status),
                               lower_the_rates, then_resume);
  } else if (is_stuck) {
    status.problem = formatted("Training has diverged. Its loss is not finite on every device that has tried.{} {}",
                               last_good_round(status), lower_the_rates);
  } else if (record.paused_itself) {
    status.problem =
        formatted("The project paused when it diverged, and has gone back since. {}{}", lower_the_rates, then_resume);
  }
  const std::string damage = describe_damage(ledger.damage().all());
  if (!damage.empty()) status.problem = status.problem.empty() ? damage : damage + " " + status.problem;
  if (!status.finished() && (is_stuck || !damage.empty())) status.state = ProjectState::paused;
}

}  // namespace lullwork
