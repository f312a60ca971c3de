// A UnitQueue holds the units that one device has leased from one project, and hands leases back.
#pragma once

#include <list>
#include <string>

#include "core/volunteer/work/leased_unit.h"
#include "core/volunteer/work/session/session_context.h"

namespace lullwork {

// Trained units come first, in the order in which they are sent. A unit that is not yet trained is called open. There
// is at most one open unit, and it comes last.
class UnitQueue {
 public:
  // Adopts the units that an earlier process left for this device.
  explicit UnitQueue(SessionContext& session);

  bool empty() const { return units_.empty(); }
  bool has_result() const { return !units_.empty() && units_.front().is_trained(); }
  bool has_open_unit() const { return !units_.empty() && !units_.back().is_trained(); }
  LeasedUnit& front() { return units_.front(); }
  const LeasedUnit& front() const { return units_.front(); }
  LeasedUnit& open_unit() { return units_.back(); }

  void add(const std::string& signed_unit);
  // Removes the first unit, which must have been settled.
  void pop_front() { units_.pop_front(); }
  // Discards the first unit's result, and makes that unit the open one. No other unit may be open.
  void reopen_front();

  // While a lease request has no answer, the server may have leased a unit that this device knows nothing of.
  void set_request_in_flight(bool in_flight) { request_in_flight_ = in_flight; }
  void release_unanswered_request();

  // Releases the open unit's lease, and settles the unit in the history.
  void hand_back(UnitOutcome outcome, const std::string& reason);
  // Does the same if a unit is open, and also tells the project's owner the reason.
  void hand_back_failed(UnitOutcome outcome, const std::string& reason, bool not_finite = false);

 private:
  void release(const std::string& failure = "", bool not_finite = false);
  void settle_open_unit(UnitOutcome outcome, const std::string& reason);

  SessionContext& session_;
  std::list<LeasedUnit> units_;
  bool request_in_flight_ = false;
};

}  // namespace lullwork
