// One transaction of the coordinator: it hands events to the method and carries out what the method decides.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/coordinator/trust/auditor.h"

namespace lullwork {

class Coordinator::Change final : public AuditorHost {
 public:
  Change(Coordinator& coordinator, double uptime);

  double now() const override { return now_; }
  int64_t wall_clock() const override { return owner_.setup_.wall_clock(); }
  // As they were when it began.
  const Rules& rules() const { return rules_; }
  Auditor& auditor() { return auditor_; }

  Decision tell_method(const Event& event) override;
  // Does nothing once the method has a state.
  void start_method();
  ResultArrived result_of(const Lease& lease) const override;
  bool has_inputs_of(const Job& job) const override;
  // Takes the unit from its volunteer. The method hears of that unless a twin still has the task.
  void lose_unit(int64_t unit, LeaseState state, const std::string& reason) override;
  // Ends every lease and drops the queued jobs, before the method lays out its round anew. The units still earn.
  void drop_open_work(const std::string& reason);
  void add_damage(const Hash& hash);
  void note_failure(const DeviceKey& device, const Release& release);
  // Logged once it is committed.
  void remark(std::string line) override { remarks_.push_back(std::move(line)); }
  void note_work() override { may_bring_work_ = true; }
  // Makes the server look again, whichever process it runs in.
  void announce_order();
  void save_traffic();
  void commit();

 private:
  // Returns the lease if it was active.
  std::optional<Lease> close_lease(int64_t unit, LeaseState state, const std::string& reason);
  void finish_if_settled();
  void publish(const Decision& decision);
  void record_progress(const Progress& progress, bool is_rollback);
  void record_measurement(const Measurement& measurement);
  void watch_for_divergence();
  void pause_for_divergence(const std::string& reason);
  // Logs what the status says is wrong.
  void remark_on_problem();

  Coordinator& owner_;
  Ledger& ledger_;
  Transaction transaction_;
  Rules rules_;
  double now_;
  bool may_bring_work_;
  bool traffic_saved_ = false;
  std::vector<DeviceKey> departed_;
  std::vector<std::string> remarks_;
  Auditor auditor_{*this, ledger_, owner_.setup_.trust};
};

}  // namespace lullwork
