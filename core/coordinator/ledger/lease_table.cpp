#include "core/coordinator/ledger/lease_table.h"

#include <algorithm>

#include "core/coordinator/ledger/columns.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

std::vector<DeviceKey> devices_in(const std::vector<Row>& rows) {
  std::vector<DeviceKey> devices;
  devices.reserve(rows.size());
  for (const Row& row : rows) devices.push_back({row.key(0), row.text(1)});
  return devices;
}

}  // namespace

int64_t LeaseTable::next_unit_id() const {
  const Row row = database_.query("SELECT first_unit, (SELECT max(unit) FROM leases) FROM project").at(0);
  return std::max(row.integer(0), row.integer(1) + 1);
}

void LeaseTable::add(const Lease& lease) {
  database_.execute(
      "INSERT INTO leases (unit, epoch, volunteer, device, round, tokens, job, deadline, ceiling, task, role) "
      "SELECT ?, epoch, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM project",
      {lease.unit, lease.volunteer, lease.device, lease.round, lease.tokens, job_to_text(lease.job), lease.deadline,
       lease.max_deadline, lease.task, name_of(lease.role)});
}

void LeaseTable::update(const Lease& lease) {
  database_.execute(
      "UPDATE leases SET state = ?, deadline = ?, progress = ?, result = ?, receipt = ?, reason = ?, "
      "of_trusted = EXISTS (SELECT 1 FROM volunteers WHERE key = volunteer AND standing = 'trusted') WHERE unit = ?",
      {name_of(lease.state), lease.deadline, lease.progress, lease.result, lease.receipt, lease.reason, lease.unit});
}

void LeaseTable::extend_active(double deadline) {
  database_.execute("UPDATE leases SET deadline = max(deadline, ?) WHERE state = 'active'", {deadline});
}

std::optional<Lease> LeaseTable::find(int64_t unit) const {
  const std::optional<Row> row = database_.first(
      "SELECT volunteer, device, round, tokens, job, state, deadline, ceiling, progress, result, receipt, reason, "
      "task, role FROM leases WHERE unit = ?",
      {unit});
  if (!row) return std::nullopt;
  return Lease{.unit = unit,
               .task = row->integer(12),
               .role = enum_in_column<LeaseRole>(*row, 13),
               .volunteer = row->key(0),
               .device = row->text(1),
               .round = row->integer(2),
               .tokens = row->integer(3),
               .job = job_from_text(row->text(4)),
               .state = enum_in_column<LeaseState>(*row, 5),
               .deadline = row->real(6),
               .max_deadline = row->real(7),
               .progress = row->integer(8),
               .result = row->text(9),
               .receipt = row->text(10),
               .reason = row->text(11)};
}

Lease LeaseTable::get(int64_t unit) const {
  std::optional<Lease> lease = find(unit);
  if (!lease) fail("The ledger has lost unit {}.", unit);
  return std::move(*lease);
}

std::vector<LeaseSummary> LeaseTable::of_task(int64_t task) const {
  std::vector<LeaseSummary> leases;
  for (const Row& row : database_.query("SELECT unit, volunteer, role, state FROM leases WHERE task = ?", {task}))
    leases.push_back(
        {row.integer(0), row.key(1), enum_in_column<LeaseRole>(row, 2), enum_in_column<LeaseState>(row, 3)});
  return leases;
}

std::optional<int64_t> LeaseTable::active_unit(const DeviceKey& device) const {
  const std::optional<Row> row =
      database_.first("SELECT unit FROM leases WHERE state = 'active' AND volunteer = ? AND device = ?",
                      {device.volunteer, device.name});
  return row ? std::optional(row->integer(0)) : std::nullopt;
}

std::set<int64_t> LeaseTable::active_units() const {
  std::set<int64_t> units;
  for (const Row& row : database_.query("SELECT unit FROM leases WHERE state = 'active'")) units.insert(row.integer(0));
  return units;
}

bool LeaseTable::any_active() const {
  return database_.first("SELECT 1 FROM leases WHERE state = 'active' LIMIT 1").has_value();
}

std::vector<int64_t> LeaseTable::overdue_units(double now) const {
  return first_column(database_.query("SELECT unit FROM leases WHERE state = 'active' AND deadline < ?", {now}),
                      &Row::integer);
}

std::vector<int64_t> LeaseTable::unsettled_units(const PublicKey& volunteer) const {
  return first_column(
      database_.query("SELECT unit FROM leases WHERE volunteer = ? AND state IN ('active', 'ended')", {volunteer}),
      &Row::integer);
}

std::vector<PublicKey> LeaseTable::active_volunteers() const {
  return first_column(database_.query("SELECT DISTINCT volunteer FROM leases WHERE state = 'active'"), &Row::key);
}

std::vector<DeviceKey> LeaseTable::active_devices() const {
  return devices_in(database_.query("SELECT volunteer, device FROM leases WHERE state = 'active'"));
}

std::vector<DeviceKey> LeaseTable::recent_devices(int64_t max_leases) const {
  return devices_in(database_.query(
      "SELECT volunteer, device FROM (SELECT * FROM leases ORDER BY unit DESC LIMIT ?) WHERE state IN ('active', "
      "'accepted') AND round >= (SELECT round FROM project) GROUP BY volunteer, device ORDER BY max(unit) DESC",
      {max_leases}));
}

}  // namespace lullwork
