// NetworkState is what the transports of one NetworkAccess share. Only core/net includes this header.
#pragma once

#include <atomic>
#include <mutex>

#include "core/base/clock.h"
#include "core/net/network_access.h"

namespace lullwork {

// An UploadGrant permits sending some bytes once its time is due.
struct UploadGrant {
  int64_t bytes = 0;
  double due = 0;
  // The grant was given under this limit, in bytes a second.
  int64_t limit = 0;
};

// Any thread may use a NetworkState.
class NetworkState {
 public:
  void configure(const NetworkSettings& settings);
  std::string proxy() const;

  // Grants are small and given in the order asked, so uploads share the limit evenly and none falls silent.
  UploadGrant reserve_upload(int64_t wanted_bytes);
  // Returns nothing if the limit has changed, in which case the caller must reserve a new grant.
  std::optional<double> seconds_until(const UploadGrant& grant) const;

  // While a download waits here, its socket is not read, and TCP slows the sender down.
  void wait_after_download(int64_t bytes, int64_t received, const std::stop_token& stop);

  std::atomic<int64_t> bytes_up = 0;
  std::atomic<int64_t> bytes_down = 0;

 private:
  mutable std::mutex mutex_;
  NetworkSettings settings_;
  Stopwatch clock_;
  double reserved_until_ = 0;
  double downloads_paid_until_ = 0;
};

std::unique_ptr<Transport> curl_transport_on(std::shared_ptr<NetworkState> network, const std::string& tls_pin);

}  // namespace lullwork
