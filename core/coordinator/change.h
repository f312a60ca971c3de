// One transaction of the coordinator: it hands events to the method and carries out what the method decides.
#pragma once

#include "core/coordinator/coordinator.h"

namespace lullwork {

class Coordinator::Change {
 public:
  Change(Coordinator& coordinator, double uptime);

  double now() const { return now_; }
  // As they were when it began.
  const Rules& rules() const { return rules_; }

  Decision tell_method(const Event& event);
  // Does nothing once the method has a state.
  void start_method();
  // Takes the unit from its volunteer, and tells the method if it was still waiting for it.
  void lose_unit(int64_t unit, LeaseState state, const std::string& reason);
  // Logged once it is committed.
  void remark(std::string line) { remarks_.push_back(std::move(line)); }
  // Makes the server look again, whichever process it runs in.
  void announce_order();
  void save_traffic();
  void commit();

 private:
  bool close_lease(int64_t unit, LeaseState state, const std::string& reason);
  void publish(const Decision& decision);

  Coordinator& owner_;
  Ledger& ledger_;
  Transaction transaction_;
  Rules rules_;
  double now_;
  bool may_bring_work_;
  bool traffic_saved_ = false;
  std::vector<DeviceKey> departed_;
  std::vector<std::string> retired_;
  std::vector<std::string> remarks_;
};

}  // namespace lullwork
