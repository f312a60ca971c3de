// This transport lets a test read and change the responses that a volunteer receives.
#pragma once

#include "core/net/transport.h"

namespace lullwork {

using Tamper = std::function<void(const TransportRequest& request, TransportResponse& response)>;

class TamperedTransport : public Transport {
 public:
  TamperedTransport(std::unique_ptr<Transport> real, Tamper tamper)
      : real_(std::move(real)), tamper_(std::move(tamper)) {}

  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    TransportResponse response = real_->send(request, stop);
    tamper_(request, response);
    return response;
  }

 private:
  std::unique_ptr<Transport> real_;
  Tamper tamper_;
};

inline TransportFactory tampered(const TransportFactory& real, const Tamper& tamper) {
  return [=](const std::string& pin) { return std::make_unique<TamperedTransport>(real(pin), tamper); };
}

}  // namespace lullwork
