// The volunteer's internet line, which all its transports share: one proxy, one upload limit, one count of bytes.
#pragma once

#include <cstdint>

#include "core/net/transport.h"

namespace lullwork {

struct LinkSettings {
  // A URL. Empty follows the environment, and "none" connects directly.
  std::string proxy;
  // For all uploads of blobs together: small messages never wait. Zero is no limit.
  int64_t upload_bytes_per_second = 0;
};

struct BytesMoved {
  int64_t up = 0;
  int64_t down = 0;
};

// Explains what is wrong with a proxy's URL.
void validate_proxy(const std::string& proxy);

// Any thread may call it.
class HomeLink {
 public:
  HomeLink();
  ~HomeLink();
  HomeLink(const HomeLink&) = delete;
  HomeLink& operator=(const HomeLink&) = delete;

  // A new limit holds at once, and a new proxy from the next call. With a wrong proxy, calls fail and say why.
  void configure(const LinkSettings& settings);
  // Since the last time, with headers and with transfers that broke off.
  BytesMoved take_bytes_moved();
  TransportFactory transports();
  // For an upload by other means. Waits until the limit allows some of the bytes, and returns how many.
  int64_t wait_for_upload_turn(int64_t wanted_bytes, const std::stop_token& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lullwork
