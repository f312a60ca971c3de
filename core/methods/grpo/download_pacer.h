// Spreads the downloads of an update over the round. If a large crowd fetched it all at once, every device would stand
// idle until the owner's line had served them all. A device therefore goes on with the weights that it has while the
// line is busy.
#pragma once

#include <map>

#include "core/methods/common/state_json.h"
#include "core/methods/method_config.h"

namespace lullwork {

class DownloadPacer {
 public:
  // Returns the round of the newest weights that the device has been given, if that is still remembered.
  std::optional<int64_t> round_held_by(const std::string& device) const;
  // Returns the round whose weights the device should generate with. They are at most `max_lag` rounds old.
  int64_t round_for(const std::string& device, int64_t head, int64_t max_lag, double now) const;
  // Records that the device will fetch the weights of this round, and these further bytes.
  void add_download(const MethodConfig& config, const std::string& device, int64_t round, int64_t bytes, double now);
  // Forgets the devices whose weights are older than this round's.
  void forget_rounds_before(int64_t round);

  static auto stored_keys() {
    return std::tuple(stored_as("rounds", &DownloadPacer::rounds_),
                      stored_as("busy_until", &DownloadPacer::busy_until_));
  }

 private:
  std::map<std::string, int64_t> rounds_;
  double busy_until_ = 0;
};

}  // namespace lullwork
