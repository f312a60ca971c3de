#include "core/coordinator/ledger/health/failure_table.h"

namespace lullwork {
namespace {

// A volunteer's program gives up after five failures in a row, so the project must notice sooner.
constexpr int64_t min_not_finite_failures = 3;
constexpr int64_t max_failed_devices = 1000;
constexpr int64_t max_shown_reasons = 5;

}  // namespace

void FailureTable::add(const DeviceKey& device, const Release& release) {
  database_.execute(
      "INSERT INTO failures VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET reason = ?3, not_finite = not_finite + ?4",
      {device.volunteer, device.name, release.failure, int64_t{release.not_finite}});
  database_.execute("DELETE FROM failures WHERE rowid <= (SELECT max(rowid) FROM failures) - ?", {max_failed_devices});
}

void FailureTable::note_result(const DeviceKey& device) {
  database_.execute("DELETE FROM failures WHERE volunteer = ? AND device = ?", {device.volunteer, device.name});
  forget_not_finite();
}

void FailureTable::forget_not_finite() { database_.execute("UPDATE failures SET not_finite = 0 WHERE not_finite > 0"); }

bool FailureTable::units_are_not_finite() const {
  return database_.query("SELECT sum(not_finite) FROM failures").at(0).integer(0) >= min_not_finite_failures;
}

bool FailureTable::has_failed_not_finite(const DeviceKey& device) const {
  const char* const sql = "SELECT 1 FROM failures WHERE volunteer = ? AND device = ? AND not_finite > 0";
  return database_.first(sql, {device.volunteer, device.name}).has_value();
}

std::vector<FailureCount> FailureTable::commonest_reasons() const {
  std::vector<FailureCount> counts;
  for (const Row& row :
       database_.query("SELECT reason, count(*) FROM failures GROUP BY reason ORDER BY count(*) DESC, reason LIMIT ?",
                       {max_shown_reasons}))
    counts.push_back({row.text(0), row.integer(1)});
  return counts;
}

}  // namespace lullwork
