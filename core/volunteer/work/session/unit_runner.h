// A UnitRunner takes a leased unit as far as its signed result. It fetches the inputs, runs the job and checks the
// output.
#pragma once

#include "core/volunteer/work/session/group_runner.h"

namespace lullwork {

class UnitRunner {
 public:
  UnitRunner(SessionContext& session, const SessionStatus& status, InputFetcher& fetcher, GroupRunner& group,
             SpeedEstimate& speed)
      : session_(session), status_(status), fetcher_(fetcher), group_(group), speed_(speed) {}

  // Makes one attempt, and throws if that fails. The next attempt resumes from the unit's checkpoint.
  void run(LeasedUnit& leased, const Permit& permit);

 private:
  StoredOutput compute(LeasedUnit& leased, const Permit& permit, Heartbeat& heartbeat);

  SessionContext& session_;
  const SessionStatus& status_;
  InputFetcher& fetcher_;
  GroupRunner& group_;
  SpeedEstimate& speed_;
};

}  // namespace lullwork
