// The Network connects volunteers to the server's routes. It delays, loses, truncates and repeats messages, and
// sometimes answers them as a proxy would.
#pragma once

#include "core/http/http_server.h"
#include "core/net/transport.h"
#include "tests/simulation/machine.h"

namespace lullwork {

// These are the probabilities that a fault hits one message.
struct NetworkFaultRates {
  double loss = 0;
  double repeat = 0;
  double long_delay = 0;
};

class Network {
 public:
  Network(Machine& server, NetworkFaultRates fault_rates) : server_(server), fault_rates_(fault_rates) {}

  // The handlers receive every request until close() is called.
  void listen(HttpHandlers handlers) { handlers_ = std::move(handlers); }
  void close() { handlers_.reset(); }
  TransportFactory transports();

  // Returns every receipt that has reached a volunteer.
  const std::vector<std::string>& receipts() const { return receipts_; }

 private:
  class Wire;
  class Exchange;
  struct Packet {
    HttpRequest request;
    int64_t offset = 0;
    // True if the upload broke off. Its bytes are then stored, but its request is not handled.
    bool cut = false;
  };

  TransportResponse send(const TransportRequest& request, const std::stop_token& stop);
  HttpResponse response_to_packet(const Packet& packet, double timeout_seconds, const std::stop_token& stop);
  void take_download(const TransportRequest& request, std::string_view bytes);
  void deliver_later(const Packet& packet);
  void arrive(const Packet& packet, const std::shared_ptr<Exchange>& exchange);
  void travel(double seconds, const std::stop_token& stop);
  bool fault_happens(double probability, const char* fault);

  Machine& server_;
  World& world_ = server_.world;
  NetworkFaultRates fault_rates_;
  std::optional<HttpHandlers> handlers_;
  std::vector<std::string> receipts_;
};

}  // namespace lullwork
