// ChainMeasurements has the owner's trainer measure a chain's loss curve and write its samples.
#pragma once

#include "core/methods/chain/state.h"
#include "core/methods/common/transition.h"

namespace lullwork {

class ChainMeasurements {
 public:
  ChainMeasurements(Transition& transition, ChainState& chain) : transition_(transition), chain_(chain) {}

  // Queues a point of the loss curve and a sample, each unless it is too soon after the previous one.
  void queue_for_head();
  // After the last round, this also queues the project's last jobs. The very last of them is a sample.
  // The job with this tag measures one source of the data. The round and the source's index follow the word.
  static constexpr const char* source_tag = "source";
  void record_source_loss(const JobTag& tag, const OwnerJobDone& done);
  void record_head_loss(const OwnerJobDone& done);
  void record_sample(const OwnerJobDone& done);

 private:
  void queue_last_jobs();

  Transition& transition_;
  ChainState& chain_;
};

}  // namespace lullwork
