// The lease table has a row for every unit that was ever issued.
#pragma once

#include <set>

#include "core/coordinator/leasing/lease.h"
#include "core/storage/database.h"

namespace lullwork {

class LeaseTable {
 public:
  explicit LeaseTable(Database& database) : database_(database) {}

  int64_t next_unit_id() const;
  void add(const Lease& lease);
  void update(const Lease& lease);
  // Moves the deadline of every active lease to this time, unless it is later already.
  void extend_active(double deadline);

  std::optional<Lease> find(int64_t unit) const;
  // Throws an Error if there is no such unit.
  Lease get(int64_t unit) const;
  std::vector<LeaseSummary> of_task(int64_t task) const;

  std::optional<int64_t> active_unit(const DeviceKey& device) const;
  std::set<int64_t> active_units() const;
  bool any_active() const;
  std::vector<int64_t> overdue_units(double now) const;
  // Returns the volunteer's units whose leases are active or ended, and so could still be accepted.
  std::vector<int64_t> unsettled_units(const PublicKey& volunteer) const;

  std::vector<PublicKey> active_volunteers() const;
  std::vector<DeviceKey> active_devices() const;
  // Returns the devices that had a unit in the open round or the one before, the latest first. Only the last
  // `max_leases` leases are searched.
  std::vector<DeviceKey> recent_devices(int64_t max_leases) const;

 private:
  Database& database_;
};

}  // namespace lullwork
