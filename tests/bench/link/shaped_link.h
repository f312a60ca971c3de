// This relay on loopback gives each connection the bandwidth and the latency of a home connection.
#pragma once

#include <QThread>
#include <atomic>
#include <future>

namespace lullwork {

struct LinkShape {
  // The two bandwidths are in bytes a second.
  double up = 0;
  double down = 0;
  double round_trip_seconds = 0;
};

class ShapedLink : private QThread {
 public:
  ShapedLink(uint16_t server_port, LinkShape shape);
  ~ShapedLink() override;

  uint16_t port() const { return port_; }

  std::atomic<int64_t> bytes_up = 0;
  std::atomic<int64_t> bytes_down = 0;

 private:
  void run() override;

  uint16_t server_port_;
  LinkShape shape_;
  std::promise<uint16_t> listening_;
  uint16_t port_ = 0;
};

}  // namespace lullwork
