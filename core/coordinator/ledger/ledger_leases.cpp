// The ledger's leases, and the credit that each earns.
#include <algorithm>

#include "core/base/text/text.h"
#include "core/coordinator/ledger/ledger.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr std::array<std::string_view, 4> state_names = {"active", "ended", "accepted", "rejected"};
constexpr std::array<std::string_view, 3> role_names = {"work", "twin", "referee"};

LeaseState state_named(const std::string& name) {
  return static_cast<LeaseState>(std::ranges::find(state_names, name) - state_names.begin());
}

LeaseRole role_named(const std::string& name) {
  return static_cast<LeaseRole>(std::ranges::find(role_names, name) - role_names.begin());
}

std::vector<DeviceKey> devices_in(const std::vector<Row>& rows) {
  std::vector<DeviceKey> devices;
  devices.reserve(rows.size());
  for (const Row& row : rows) devices.emplace_back(row.text(0), row.text(1));
  return devices;
}

}  // namespace

int64_t Ledger::next_unit_id() const {
  const Row row = database_.query("SELECT first_unit, (SELECT max(unit) FROM leases) FROM project").at(0);
  return std::max(row.integer(0), row.integer(1) + 1);
}

void Ledger::add_lease(const Lease& lease) {
  database_.execute(
      "INSERT INTO leases (unit, epoch, volunteer, device, round, tokens, job, deadline, ceiling, task, role) "
      "SELECT ?, epoch, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM project",
      {lease.unit, lease.volunteer, lease.device, lease.round, lease.tokens, job_to_text(lease.job), lease.deadline,
       lease.ceiling, lease.task, std::string(role_names.at(static_cast<size_t>(lease.role)))});
}

void Ledger::update_lease(const Lease& lease) {
  database_.execute(
      "UPDATE leases SET state = ?, deadline = ?, progress = ?, result = ?, receipt = ?, reason = ?, "
      "of_trusted = EXISTS (SELECT 1 FROM volunteers WHERE key = volunteer AND standing = 'trusted') WHERE unit = ?",
      {std::string(state_names.at(static_cast<size_t>(lease.state))), lease.deadline, lease.progress, lease.result,
       lease.receipt, lease.reason, lease.unit});
}

std::optional<Lease> Ledger::find_lease(int64_t unit) const {
  const std::optional<Row> row = database_.first(
      "SELECT volunteer, device, round, tokens, job, state, deadline, ceiling, progress, result, receipt, reason, "
      "task, role "
      "FROM leases WHERE unit = ?",
      {unit});
  if (!row) return std::nullopt;
  return Lease{.unit = unit,
               .task = row->integer(12),
               .role = role_named(row->text(13)),
               .volunteer = row->text(0),
               .device = row->text(1),
               .round = row->integer(2),
               .tokens = row->integer(3),
               .job = job_from_text(row->text(4)),
               .state = state_named(row->text(5)),
               .deadline = row->real(6),
               .ceiling = row->real(7),
               .progress = row->integer(8),
               .result = row->text(9),
               .receipt = row->text(10),
               .reason = row->text(11)};
}

std::optional<int64_t> Ledger::active_unit(const std::string& volunteer, const std::string& device) const {
  const std::optional<Row> row = database_.first(
      "SELECT unit FROM leases WHERE state = 'active' AND volunteer = ? AND device = ?", {volunteer, device});
  return row ? std::optional(row->integer(0)) : std::nullopt;
}

std::set<int64_t> Ledger::active_units() const {
  std::set<int64_t> units;
  for (const Row& row : database_.query("SELECT unit FROM leases WHERE state = 'active'")) units.insert(row.integer(0));
  return units;
}

std::vector<DeviceKey> Ledger::devices_at_work() const {
  return devices_in(database_.query("SELECT volunteer, device FROM leases WHERE state = 'active'"));
}

std::vector<DeviceKey> Ledger::recent_devices() const {
  return devices_in(database_.query(
      "SELECT volunteer, device FROM (SELECT * FROM leases ORDER BY unit DESC LIMIT ?) WHERE state IN ('active', "
      "'accepted') AND round >= (SELECT round FROM project) GROUP BY volunteer, device ORDER BY max(unit) DESC",
      {4 * max_seats}));
}

std::vector<int64_t> Ledger::overdue_units(double now) const {
  std::vector<int64_t> units;
  for (const Row& row : database_.query("SELECT unit FROM leases WHERE state = 'active' AND deadline < ?", {now})) {
    units.push_back(row.integer(0));
  }
  return units;
}

std::vector<int64_t> Ledger::unsettled_units(const std::string& volunteer) const {
  std::vector<int64_t> units;
  for (const Row& row :
       database_.query("SELECT unit FROM leases WHERE volunteer = ? AND state IN ('active', 'ended')", {volunteer})) {
    units.push_back(row.integer(0));
  }
  return units;
}

void Ledger::extend_active_leases(double deadline) {
  database_.execute("UPDATE leases SET deadline = max(deadline, ?) WHERE state = 'active'", {deadline});
}

std::vector<LeaseBrief> Ledger::leases_of(int64_t task) const {
  std::vector<LeaseBrief> leases;
  for (const Row& row : database_.query("SELECT unit, volunteer, role, state FROM leases WHERE task = ?", {task}))
    leases.push_back({row.integer(0), row.text(1), role_named(row.text(2)), state_named(row.text(3))});
  return leases;
}

void Ledger::earn_credit(int64_t unit) {
  if (const std::optional<Row> row = database_.first(
          "UPDATE leases SET credit = 'earned' WHERE unit = ? AND credit = 'pending' RETURNING volunteer, tokens",
          {unit}))
    credit(row->text(0), row->integer(1));
}

void Ledger::void_credit(int64_t unit, const std::string& reason) {
  database_.execute("UPDATE leases SET credit = 'void', reason = ? WHERE unit = ? AND credit = 'pending'",
                    {reason, unit});
  add_traffic({.rejected = 1});
}

std::vector<PendingCredit> Ledger::pending_credit_of(const std::string& volunteer) const {
  return select_pending("pending_credit", "leases.volunteer = ?", {volunteer});
}

// Newcomers who never came back have pending credit until the end, and are not looked at before then.
std::vector<PendingCredit> Ledger::credit_due() const {
  const std::string unaudited = "leases.task NOT IN (SELECT task FROM audits) ORDER BY late, unit";
  if (project().progress.finished) return select_pending("pending_credit", unaudited, {});
  return select_pending(
      "trusted_credit",
      "of_trusted AND (leases.round <= project.round OR leases.epoch < project.epoch) AND " + unaudited, {});
}

std::vector<PendingCredit> Ledger::select_pending(std::string_view index, std::string_view clause,
                                                  const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT unit, task, leases.volunteer, late, finding, doubt FROM project CROSS JOIN leases INDEXED BY {} "
      "CROSS JOIN results USING (task, unit) WHERE state = 'accepted' AND credit = 'pending' AND {}",
      index, clause);
  std::vector<PendingCredit> found;
  for (const Row& row : database_.query(sql, values))
    found.push_back(
        {row.integer(0), row.integer(1), row.text(2), row.integer(3) != 0, row.text(4) == "passed", row.text(5)});
  return found;
}

int64_t Ledger::late_surplus(const std::string& volunteer) const {
  return database_
      .query(
          "SELECT sum(iif(late, CASE finding WHEN 'passed' THEN 0 WHEN 'unproven' THEN 1 ELSE 10 END, -1)) FROM leases "
          "JOIN results USING (task, unit) "
          "WHERE leases.volunteer = ? AND credit = 'earned'",
          {volunteer})
      .at(0)
      .integer(0);
}

Verdicts Ledger::verdicts(const std::string& volunteer, int64_t first_unit) const {
  const Reputation reputation = trust_.reputation_of(volunteer);
  Verdicts found{volunteer, first_unit, name_of(reputation.standing), reputation.reason};
  for (const Row& row : database_.query(
           "SELECT unit, credit, iif(credit = 'void', reason, '') FROM leases WHERE volunteer = ? AND unit >= ? AND "
           "state = 'accepted' ORDER BY unit LIMIT ?",
           {volunteer, first_unit, verdicts_in_a_page})) {
    found.units.push_back({row.integer(0), row.text(1), row.text(2)});
  }
  return found;
}

}  // namespace lullwork
