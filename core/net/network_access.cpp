#include "core/net/network_access.h"

#include "core/net/network_state.h"
#include "core/net/proxy.h"

namespace lullwork {

void validate_proxy(const std::string& proxy) { read_proxy(proxy); }

NetworkAccess::NetworkAccess() : state_(std::make_shared<NetworkState>()) {}

void NetworkAccess::configure(const NetworkSettings& settings) { state_->configure(settings); }

BytesMoved NetworkAccess::take_bytes_moved() { return {state_->bytes_up.exchange(0), state_->bytes_down.exchange(0)}; }

int64_t NetworkAccess::wait_for_upload_grant(int64_t wanted_bytes, const std::stop_token& stop) {
  const UploadGrant grant = state_->reserve_upload(wanted_bytes);
  if (!sleep_for(state_->seconds_until(grant).value_or(0), stop)) throw Stopped();
  return grant.bytes;
}

void NetworkAccess::wait_after_download(int64_t bytes, int64_t received, const std::stop_token& stop) {
  state_->wait_after_download(bytes, received, stop);
}

TransportFactory NetworkAccess::transports() {
  return [network = state_](const std::string& tls_pin) { return curl_transport_on(network, tls_pin); };
}

}  // namespace lullwork
