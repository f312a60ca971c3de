// In a GpuGroup, the GPUs of one PC work for a project together. Only the leader asks for units, downloads and uploads.
// The followers train parts of its units, so the PC's traffic is that of one device.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/jobs/job_output.h"
#include "core/jobs/kinds/train_job.h"
#include "core/volunteer/cache/project_cache.h"

namespace lullwork {

// Any thread may use a GpuGroup.
class GpuGroup {
 public:
  struct SharedUnit {
    int64_t id = 0;
    int64_t round = 0;
    std::vector<TrainJob> parts;
    std::shared_ptr<const UnitInputs> inputs;
    // This is stopped when the leader no longer waits for the unit.
    std::stop_source cancellation;
  };
  struct Claim {
    std::shared_ptr<const SharedUnit> unit;
    size_t part = 0;
  };

  // A device is a member while it is busy with the project, and for a moment afterwards.
  void set_busy(const std::string& device, bool busy);
  void leave(const std::string& device);
  // Makes the device a member, and returns whether it leads. It does if it led before, or if the leader has gone.
  bool leads(const std::string& device, double speed);
  // Returns the members' speeds, the fastest first. The list is empty while the leader is alone.
  std::vector<double> speeds() const;

  // The leader posts a unit for the members to claim. This returns null while another unit is posted.
  std::shared_ptr<const SharedUnit> post(const std::string& device, SharedUnit unit);
  // Whatever a claim delivers after its unit has been cancelled is ignored.
  void cancel(const std::shared_ptr<const SharedUnit>& unit);
  // Returns nothing until all parts are done.
  std::optional<std::vector<JobOutput>> outputs_of(const std::shared_ptr<const SharedUnit>& unit) const;
  // Returns the mean progress of the parts, from 0 to 1.
  double fraction_done() const;

  // Waits for the part that was sized for the device, and after the wait takes any unclaimed part. The leader's wait
  // also ends when all parts are done.
  std::optional<Claim> claim(const std::string& device, double wait_seconds, const std::stop_token& stop);
  void record_progress(const Claim& claim, double done);
  // Without an output, the part can be claimed again.
  void end(const Claim& claim, std::optional<JobOutput> output);

 private:
  struct Member {
    double speed = 0;
    bool busy = true;
    Stopwatch idle;

    bool is_present() const;
  };
  struct Part {
    // The device is empty while the part is unclaimed.
    std::string device;
    double done = 0;
    std::optional<JobOutput> output;
  };

  // The caller of these three must hold `mutex_`.
  std::vector<std::string> by_speed() const;
  bool all_parts_done() const;
  Part* part_of(const Claim& claim);

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Member> members_;
  std::string leader_;
  std::shared_ptr<const SharedUnit> unit_;
  // This device posted `unit_`, and waits for it.
  std::string poster_;
  std::vector<Part> parts_;
};

}  // namespace lullwork
