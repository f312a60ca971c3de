// A GroupRunner plays one device's part in its PC's GpuGroup, either as the leader or as a follower.
#pragma once

#include <optional>

#include "core/storage/stored_job.h"
#include "core/volunteer/work/session/input_fetcher.h"
#include "core/volunteer/work/session/speed_estimate.h"

namespace lullwork {

class GroupRunner {
 public:
  GroupRunner(SessionContext& session, const SessionStatus& status, InputFetcher& fetcher, SpeedEstimate& speed)
      : session_(session), group_(session.project->gpu_group()), status_(status), fetcher_(fetcher), speed_(speed) {}

  // Joins or leaves the group, and returns true if another device leads it. A device with other projects to work for
  // stays out, since it would be wasted while it waited for its leader.
  bool must_follow(const Permit& permit, bool has_other_projects);
  // Waits a moment for a part of the leader's unit. Returns true if there was one, which is then trained.
  bool follow(const Permit& permit);
  // Trains the unit together with the followers. Returns nothing if the unit is not one to split.
  std::optional<StoredOutput> lead(const Unit& unit, const Permit& permit, const ProgressCallback& on_progress);

 private:
  void train_part(const GpuGroup::Claim& claim, const Permit& permit, const ProgressCallback& on_progress);

  SessionContext& session_;
  GpuGroup& group_;
  const SessionStatus& status_;
  InputFetcher& fetcher_;
  SpeedEstimate& speed_;
};

}  // namespace lullwork
