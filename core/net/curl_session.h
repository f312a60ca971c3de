// A CurlSession holds what Transport and WebClient do alike with libcurl: the handles, the proxy, the certificate
// authorities, the wait for a transfer, and the message for a failure.
#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <stop_token>

#include "core/net/network_access.h"
#include "core/net/proxy.h"
#include "core/net/trust_store.h"

namespace lullwork {

// No more than this is read of the body of an unsuccessful response.
constexpr int64_t max_error_body_bytes = 1 << 16;

// A session keeps its connection open from one request to the next.
class CurlSession {
 public:
  // `on_traffic` is told of all bytes that move, including headers and handshakes.
  explicit CurlSession(std::function<void(BytesMoved)> on_traffic);
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;

  CURL* handle() const { return easy_.get(); }
  int code(CURLINFO which) const;

  // Starts a new request, and forgets the options of the last one.
  void begin(const std::string& url, const char* protocols, const ProxyChoice& proxy);
  template <class Value>
  void set(CURLoption option, Value value) {
    require_accepted(option, curl_easy_setopt(easy_.get(), option, value));
  }
  // Requires the server to show a certificate that this PC trusts.
  void trust_authorities();

  // Runs the request. `wait` is called whenever there is nothing to do, and must call poll() or return false to give
  // up.
  CURLcode perform(const std::stop_token& stop, const std::function<bool()>& wait);
  // Waits for network activity. A stop ends the wait at once.
  void poll(double seconds);
  [[noreturn]] void fail_with_cause(CURLcode result, const std::string& address, const ProxyChoice& proxy) const;

 private:
  static void require_accepted(CURLoption option, CURLcode result);

  std::function<void(BytesMoved)> on_traffic_;
  TrustStore trusted_ = system_trust_store();
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, &curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{nullptr, &curl_easy_cleanup};
};

}  // namespace lullwork
