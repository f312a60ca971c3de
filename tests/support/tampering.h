// This transport lets a test read and change the responses that a volunteer receives.
#pragma once

#include "core/net/transport.h"

namespace lullwork {

using Tamper = std::function<void(const TransportRequest& call, TransportResponse& answer)>;

class TamperedTransport : public Transport {
 public:
  TamperedTransport(std::unique_ptr<Transport> real, Tamper tamper)
      : real_(std::move(real)), tamper_(std::move(tamper)) {}

  TransportResponse send(const TransportRequest& call, const std::stop_token& stop) override {
    TransportResponse answer = real_->send(call, stop);
    tamper_(call, answer);
    return answer;
  }

 private:
  std::unique_ptr<Transport> real_;
  Tamper tamper_;
};

inline TransportFactory tampered(const TransportFactory& real, const Tamper& tamper) {
  return [=](const std::string& pin) { return std::make_unique<TamperedTransport>(real(pin), tamper); };
}

}  // namespace lullwork
