// All of a volunteer's transports share one NetworkAccess, and so one proxy, one pair of speed limits and one count of
// bytes.
#pragma once

#include <cstdint>

#include "core/net/transport.h"

namespace lullwork {

class NetworkState;

struct NetworkSettings {
  // This is the proxy's URL. An empty value follows the environment, and "none" connects directly.
  std::string proxy;
  // This limit applies to all uploads of blobs together, and small messages never wait for it. Zero means no limit.
  int64_t upload_bytes_per_second = 0;
  // This limit applies to all downloads together, in the same way.
  int64_t download_bytes_per_second = 0;
};

struct BytesMoved {
  int64_t up = 0;
  int64_t down = 0;
};

// Throws an Error that explains what is wrong with a proxy's URL, if anything is.
void validate_proxy(const std::string& proxy);

// Any thread may use a NetworkAccess.
class NetworkAccess {
 public:
  NetworkAccess();
  NetworkAccess(const NetworkAccess&) = delete;
  NetworkAccess& operator=(const NetworkAccess&) = delete;

  // A new limit applies at once, and a new proxy from the next request. With a wrong proxy, requests fail and say why.
  void configure(const NetworkSettings& settings);
  // Returns the bytes moved since the last call, including headers and transfers that broke off.
  BytesMoved take_bytes_moved();
  TransportFactory transports();
  // Waits until the limit allows some of the bytes, and returns how many. This is for uploads that use no Transport.
  int64_t wait_for_upload_grant(int64_t wanted_bytes, const std::stop_token& stop);

  // Waits as long as the limit asks after `bytes` more of a response have arrived, which makes `received` in all. This
  // is for downloads that use no Transport.
  void wait_after_download(int64_t bytes, int64_t received, const std::stop_token& stop);

 private:
  std::shared_ptr<NetworkState> state_;
};

}  // namespace lullwork
