// The GPUs of one PC that work for a project together. One leads: it alone asks for units, fetches and uploads. The
// others train parts of its units, so the PC's traffic is that of one device.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/jobs/job_output.h"
#include "core/volunteer/cache/project_cache.h"

namespace lullwork {

// Any thread may call it.
class GpuGroup {
 public:
  struct SharedUnit {
    int64_t id = 0;
    int64_t round = 0;
    std::vector<TrainJob> parts;
    std::shared_ptr<const UnitInputs> inputs;
    // The leader no longer waits for it.
    std::stop_source called_off;
  };
  struct Claim {
    std::shared_ptr<const SharedUnit> unit;
    size_t part = 0;
  };

  // A device is a member while it is busy with the project, and for a moment after.
  void set_busy(const std::string& device, bool busy);
  void leave(const std::string& device);
  // Makes the device a member. It leads if it did, or if the leader has gone.
  bool leads(const std::string& device, double speed);
  // The fastest first. Empty while the leader is alone.
  std::vector<double> speeds() const;

  // For the leader. Null while another unit is posted. What a claim brings after the unit is called off is ignored.
  std::shared_ptr<const SharedUnit> post(const std::string& device, SharedUnit unit);
  void call_off(const std::shared_ptr<const SharedUnit>& unit);
  // Once all are in.
  std::optional<std::vector<JobOutput>> outputs_of(const std::shared_ptr<const SharedUnit>& unit) const;
  // Of all parts together, from 0 to 1.
  double share_done() const;

  // The part that was cut for the device, or after the wait any that is open. The leader's also ends when all are in.
  std::optional<Claim> claim(const std::string& device, double wait_seconds, const std::stop_token& stop);
  void note_progress(const Claim& claim, double done);
  // Without an output, the part is open again.
  void end(const Claim& claim, std::optional<JobOutput> output);

 private:
  struct Member {
    double speed = 0;
    bool busy = true;
    Stopwatch idle;

    bool is_present() const;
  };
  struct Part {
    // Empty while it is open.
    std::string device;
    double done = 0;
    std::optional<JobOutput> output;
  };

  // With `mutex_` held.
  std::vector<std::string> by_speed() const;
  bool all_are_in() const;
  Part* part_of(const Claim& claim);

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Member> members_;
  std::string leader_;
  std::shared_ptr<const SharedUnit> unit_;
  // The device that waits for it.
  std::string poster_;
  std::vector<Part> parts_;
};

}  // namespace lullwork
