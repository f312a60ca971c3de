#include "core/net/home_link.h"

#include "core/net/proxy.h"
#include "core/net/shared_line.h"

namespace lullwork {

void validate_proxy(const std::string& proxy) { read_proxy(proxy); }

struct HomeLink::State {
  std::shared_ptr<SharedLine> line = std::make_shared<SharedLine>();
};

HomeLink::HomeLink() : state_(std::make_unique<State>()) {}

HomeLink::~HomeLink() = default;

void HomeLink::configure(const LinkSettings& settings) { state_->line->configure(settings); }

BytesMoved HomeLink::take_bytes_moved() {
  return {state_->line->bytes_up.exchange(0), state_->line->bytes_down.exchange(0)};
}

int64_t HomeLink::wait_for_upload_turn(int64_t wanted_bytes, const std::stop_token& stop) {
  const UploadTurn turn = state_->line->take_turn(wanted_bytes);
  if (!sleep_for(state_->line->seconds_until(turn).value_or(0), stop)) throw Stopped();
  return turn.bytes;
}

TransportFactory HomeLink::transports() {
  return [line = state_->line](const std::string& tls_pin) { return curl_transport_on(line, tls_pin); };
}

}  // namespace lullwork
