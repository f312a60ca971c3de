// What the room's two clients do alike with libcurl: handles, proxy, authorities, the wait, and the words for a
// failure.
#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <stop_token>

#include "core/net/home_link.h"
#include "core/net/proxy.h"
#include "core/net/trust_store.h"

namespace lullwork {

// It keeps its connection open from one request to the next.
class CurlSession {
 public:
  // Headers and handshakes are counted too.
  explicit CurlSession(std::function<void(BytesMoved)> on_traffic);
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;

  CURL* handle() const { return easy_.get(); }
  int code(CURLINFO which) const;

  // Forgets the last request's options.
  void begin(const std::string& url, const char* protocols, const ProxyChoice& proxy);
  template <class Value>
  void set(CURLoption option, Value value) {
    require_accepted(option, curl_easy_setopt(easy_.get(), option, value));
  }
  // The server must show a certificate that this PC trusts.
  void trust_authorities();

  // `wait` is called whenever there is nothing to do. It calls poll(), or returns false to give up.
  CURLcode perform(const std::stop_token& stop, const std::function<bool()>& wait);
  // A stop ends it at once.
  void poll(double seconds);
  [[noreturn]] void explain(CURLcode result, const std::string& address, const ProxyChoice& proxy) const;

 private:
  static void require_accepted(CURLoption option, CURLcode result);

  std::function<void(BytesMoved)> on_traffic_;
  TrustStore trusted_ = system_trust_store();
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, &curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{nullptr, &curl_easy_cleanup};
};

}  // namespace lullwork
