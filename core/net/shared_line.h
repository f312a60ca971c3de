// What the transports of one HomeLink share, for this room alone.
#pragma once

#include <atomic>
#include <mutex>

#include "core/base/clock.h"
#include "core/net/home_link.h"

namespace lullwork {

// Leave to send some bytes, once it is due.
struct UploadTurn {
  int64_t bytes = 0;
  double due = 0;
  // The limit that it was given under.
  int64_t limit = 0;
};

// Any thread may call it.
class SharedLine {
 public:
  void configure(const LinkSettings& settings);
  std::string proxy() const;

  // Turns are short and given in the order asked, so uploads share the limit evenly and none falls silent.
  UploadTurn take_turn(int64_t wanted_bytes);
  // Nothing, if the limit has changed and another turn must be taken.
  std::optional<double> seconds_until(const UploadTurn& turn) const;

  std::atomic<int64_t> bytes_up = 0;
  std::atomic<int64_t> bytes_down = 0;

 private:
  mutable std::mutex mutex_;
  LinkSettings settings_;
  Stopwatch clock_;
  double booked_until_ = 0;
};

std::unique_ptr<Transport> curl_transport_on(std::shared_ptr<SharedLine> line, const std::string& tls_pin);

}  // namespace lullwork
