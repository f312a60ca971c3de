// A lease gives one unit to one device until a deadline.
#pragma once

#include "core/base/enum_names.h"
#include "core/coordinator/leasing/device_key.h"
#include "core/jobs/job.h"

namespace lullwork {

enum class LeaseState : uint8_t {
  active,
  // The lease timed out, or was handed back or withdrawn. Its result may still come late, and can earn credit.
  ended,
  accepted,
  rejected
};
constexpr auto enum_names(LeaseState /*tag*/) { return std::array{"active", "ended", "accepted", "rejected"}; }

// A lease for `work` is the method's own offer. The other two roles repeat that job for an audit.
enum class LeaseRole : uint8_t { work, twin, referee };
constexpr auto enum_names(LeaseRole /*tag*/) { return std::array{"work", "twin", "referee"}; }

struct Lease {
  int64_t unit = 0;
  // A task is a job that the method offered. It has the id of its first unit, and an audit leases it again under
  // other ids.
  int64_t task = 0;
  LeaseRole role = LeaseRole::work;
  PublicKey volunteer;
  std::string device;
  int64_t round = 0;
  int64_t tokens = 0;
  Job job;
  LeaseState state = LeaseState::active;
  // Both times are on the project's clock. Progress moves the deadline, but never beyond the maximum.
  double deadline = 0;
  double max_deadline = 0;
  int64_t progress = 0;
  // The result and the receipt are signed envelopes, and are empty until the lease is accepted.
  std::string result;
  std::string receipt;
  // The reason says why the lease ended or was rejected.
  std::string reason;

  DeviceKey holder() const { return {volunteer, device}; }
  bool is_settled() const { return state == LeaseState::accepted || state == LeaseState::rejected; }
};

// An audit needs to know only this much of each of its task's leases.
struct LeaseSummary {
  int64_t unit = 0;
  PublicKey volunteer;
  LeaseRole role = LeaseRole::work;
  LeaseState state = LeaseState::active;

  bool is_active() const { return state == LeaseState::active; }
};

constexpr const char* no_longer_needed = "Its result was no longer needed.";

}  // namespace lullwork
