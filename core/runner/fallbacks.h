// Finds the fastest way of running a device that passes its self-test.
#pragma once

#include "core/runner/trainer.h"

namespace lullwork {

// No way of running the device passed. The message is the cause of the last failure.
class SelfTestFailed : public Error {
 public:
  using Error::Error;
};

// A mode is one way of running a device. Each back end of a GPU is tried as it is, then with plain kernels, and then
// with plain kernels in fp32.
class Fallbacks {
 public:
  using StartTrainer = std::function<Trainer&(const TrainerOptions&)>;

  // The back ends all lead to the same device, and the preferred one comes first.
  Fallbacks(std::string device_name, const std::vector<TrainerDevice>& back_ends);

  // Fills in the device, the kernels and the precision that are in use.
  TrainerOptions applied_to(TrainerOptions options) const;
  // Tries the modes in order, from the one in use, until a trainer neither computes wrongly nor crashes. ShortOfMemory
  // and TrainerKilled are rethrown, since they prove nothing. After SelfTestFailed, the next call starts with the first
  // mode.
  Trainer& start_tested(const TrainerOptions& options, const StartTrainer& start);
  // Moves to the next mode, if there is one.
  void step_down(const std::string& cause);
  // Returns text that tells the user which slower mode is in use, and why. It is empty while the first mode is in use.
  std::string sentence() const;

 private:
  struct Mode {
    TrainerDevice device;
    bool plain = false;
    bool fp32 = false;
  };

  std::string device_name_;
  std::vector<Mode> modes_;
  size_t current_ = 0;
  // This says why the mode before the current one was given up.
  std::string cause_;
};

}  // namespace lullwork
