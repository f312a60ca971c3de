// Queue records work for the device, and submits it in short pieces while the host goes on.
//
// Work appears to run in the order of the calls. A barrier is placed only before work that touches memory which earlier
// work writes, or that writes memory which earlier work reads. Independent dispatches therefore overlap.
#pragma once

#include <deque>

#include "core/engine/vulkan/driver/memory_pool.h"
#include "core/engine/vulkan/driver/pipelines.h"
#include "core/engine/vulkan/driver/submission_budget.h"

namespace lullwork::vulkan {

struct QueueStatistics {
  int64_t submissions = 0;
  // This counts how often the host has waited until the device had nothing left to do.
  int64_t waits = 0;
  // Both times are zero where the queue cannot time its work.
  double busy_seconds = 0;
  double longest_seconds = 0;
};

class Queue {
 public:
  // A Timestamp receives the device's total busy seconds once the device has reached that point of its work.
  using Timestamp = std::shared_ptr<std::optional<double>>;

  // The context and the shaders must outlive this object.
  Queue(const Context& context, Shaders shaders);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // These two block the host only while several submissions are in flight, so the device never runs out of work.
  void run(const Dispatch& dispatch);
  void upload(const Region& target, std::string_view bytes);

  void download(void* target, const Region& source);
  void wait_until_idle();

  Timestamp timestamp();
  // Retires the submissions that have finished, without waiting.
  void poll();
  const QueueStatistics& statistics() const { return statistics_; }

 private:
  struct Submission;

  // Returns the submission that is being recorded, and begins one if there is none.
  Submission& recording();
  void submit();
  void retire_oldest();
  // Makes room for one command, and places a barrier if its accesses must wait for earlier ones.
  void begin_command(const std::vector<Region>& reads, const std::vector<Region>& writes);
  void record_slice(VkPipeline pipeline, const std::vector<Region>& regions,
                    const std::vector<uint32_t>& push_constants, int64_t workgroups);

  const Context& context_;
  Pipelines pipelines_;
  Buffer downloads_;
  std::unique_ptr<Submission> recording_;
  std::deque<std::unique_ptr<Submission>> in_flight_;
  std::vector<std::unique_ptr<Submission>> reusable_;
  // These are the regions that have been read and written since the last barrier.
  std::vector<Region> read_;
  std::vector<Region> written_;
  SubmissionBudget budget_;
  QueueStatistics statistics_;
};

}  // namespace lullwork::vulkan
