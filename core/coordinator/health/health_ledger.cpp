#include "core/coordinator/health/health_ledger.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A volunteer's program gives up after five failures in a row, so the project must notice sooner.
constexpr int64_t telling_failures = 3;
constexpr int64_t remembered_devices = 1000;
constexpr int64_t shown_reasons = 5;
constexpr size_t named_blobs = 8;

constexpr std::string_view lower_the_rates =
    "Lower the learning rates in project.toml, and serve the project again so that it reads them.";

std::string last_good_round(const ProjectStatus& status) {
  if (!status.best) return "";
  const auto [round, tokens, loss] = *status.best;
  const std::string good = formatted(" The last good round is {}, with a held-out loss of {:.3f}.", round, loss);
  return round == status.round ? good : formatted("{} Go back to it with lullwork rollback --round {}.", good, round);
}

}  // namespace

const char* const health_schema = R"(
  CREATE TABLE damaged_blobs (hash TEXT PRIMARY KEY, lost_content TEXT NOT NULL DEFAULT '') STRICT;
  CREATE TABLE divergence (
    reason TEXT NOT NULL, paused_itself INTEGER NOT NULL, first_watched_round INTEGER NOT NULL
  ) STRICT;
  INSERT INTO divergence SELECT iif(diverged, 'The held-out loss is not finite.', ''), 0, 0 FROM project;
  CREATE TABLE failures (
    volunteer TEXT NOT NULL, device TEXT NOT NULL, reason TEXT NOT NULL, not_finite INTEGER NOT NULL,
    PRIMARY KEY (volunteer, device)
  ) STRICT;
)";

bool HealthLedger::add_damage(const std::string& hash) {
  return database_.first("INSERT OR IGNORE INTO damaged_blobs (hash) VALUES (?) RETURNING hash", {hash}).has_value();
}

void HealthLedger::mark_lost(const std::string& hash, const std::string& content) {
  database_.execute("UPDATE damaged_blobs SET lost_content = ? WHERE hash = ?", {content, hash});
}

void HealthLedger::remove_damage(const std::string& hash) {
  database_.execute("DELETE FROM damaged_blobs WHERE hash = ?", {hash});
}

std::vector<DamageRecord> HealthLedger::damaged_blobs() const {
  std::vector<DamageRecord> all;
  for (const Row& row : database_.query("SELECT hash, lost_content FROM damaged_blobs ORDER BY rowid"))
    all.push_back({row.text(0), row.text(1)});
  return all;
}

std::string HealthLedger::describe_damage() const {
  std::vector<std::string> names;
  for (const DamageRecord& blob : damaged_blobs()) {
    if (!blob.lost_content.empty() && names.size() < named_blobs)
      names.push_back(formatted("blobs/{} ({})", blob.hash, blob.lost_content));
  }
  if (names.empty()) return "";
  return formatted(
      "The project is paused, because this is missing or damaged and cannot be rebuilt: {}. Restore a backup into "
      "another folder and copy the file from there, and the project goes on by itself. A rollback to an earlier round "
      "also replaces the weights and the optimiser's state.",
      joined(names, ", "));
}

DivergenceRecord HealthLedger::divergence() const {
  const Row row = database_.query("SELECT reason, paused_itself, first_watched_round FROM divergence").at(0);
  return {row.text(0), row.integer(1) != 0, row.integer(2)};
}

void HealthLedger::save_divergence(const DivergenceRecord& record) {
  database_.execute("UPDATE divergence SET reason = ?, paused_itself = ?, first_watched_round = ?",
                    {record.reason, int64_t{record.paused_itself}, record.first_watched_round});
}

void HealthLedger::add_failure(const DeviceKey& device, const Release& release) {
  database_.execute(
      "INSERT INTO failures VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET reason = ?3, not_finite = not_finite + "
      "?4",
      {device.first, device.second, release.failure, int64_t{release.not_finite}});
  database_.execute("DELETE FROM failures WHERE rowid <= (SELECT max(rowid) FROM failures) - ?", {remembered_devices});
}

void HealthLedger::note_result(const DeviceKey& device) {
  database_.execute("DELETE FROM failures WHERE volunteer = ? AND device = ?", {device.first, device.second});
  forget_not_finite();
}

void HealthLedger::forget_not_finite() { database_.execute("UPDATE failures SET not_finite = 0 WHERE not_finite > 0"); }

bool HealthLedger::units_are_not_finite() const {
  return database_.query("SELECT sum(not_finite) FROM failures").at(0).integer(0) >= telling_failures;
}

bool HealthLedger::has_failed_not_finite(const DeviceKey& device) const {
  return database_
      .first("SELECT 1 FROM failures WHERE volunteer = ? AND device = ? AND not_finite > 0",
             {device.first, device.second})
      .has_value();
}

std::vector<FailureCount> HealthLedger::failures() const {
  std::vector<FailureCount> all;
  for (const Row& row :
       database_.query("SELECT reason, count(*) FROM failures GROUP BY reason ORDER BY count(*) DESC, reason LIMIT ?",
                       {shown_reasons}))
    all.push_back({row.text(0), row.integer(1)});
  return all;
}

void HealthLedger::describe(ProjectStatus& status, bool units_are_out) const {
  status.failures = failures();
  const DivergenceRecord record = divergence();
  const bool is_stuck = !status.finished() && !units_are_out && units_are_not_finite();
  status.diverged = !record.reason.empty() || is_stuck;
  const std::string_view then_resume = record.paused_itself ? " Then run lullwork resume." : "";
  if (!record.reason.empty()) {
    status.problem = formatted("Training has diverged. {}{} {}{}", record.reason, last_good_round(status),
                               lower_the_rates, then_resume);
  } else if (is_stuck) {
    status.problem = formatted("Training has diverged. Its loss is not finite on every device that has tried.{} {}",
                               last_good_round(status), lower_the_rates);
  } else if (record.paused_itself) {
    status.problem =
        formatted("The project paused when it diverged, and has gone back since. {}{}", lower_the_rates, then_resume);
  }
  const std::string damage = describe_damage();
  if (!damage.empty()) status.problem = status.problem.empty() ? damage : damage + " " + status.problem;
  if (!status.finished() && (is_stuck || !damage.empty())) status.state = "paused";
}

}  // namespace lullwork
