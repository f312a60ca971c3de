#include "core/net/curl_session.h"

#include <cmath>

#include "core/base/version.h"

namespace lullwork {
namespace {

// libcurl's debug callback is the only place that reports headers and handshakes as they move.
int count_bytes(CURL* /*handle*/, curl_infotype kind, char* /*bytes*/, size_t count, void* on_traffic) {
  if (kind == CURLINFO_TEXT) return 0;
  const bool up = kind == CURLINFO_HEADER_OUT || kind == CURLINFO_DATA_OUT || kind == CURLINFO_SSL_DATA_OUT;
  const auto bytes = static_cast<int64_t>(count);
  (*static_cast<std::function<void(BytesMoved)>*>(on_traffic))(up ? BytesMoved{.up = bytes}
                                                                  : BytesMoved{.down = bytes});
  return 0;
}

}  // namespace

CurlSession::CurlSession(std::function<void(BytesMoved)> on_traffic) : on_traffic_(std::move(on_traffic)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) fail("libcurl could not start: {}.", curl_easy_strerror(started));
  multi_.reset(curl_multi_init());
  easy_.reset(curl_easy_init());
  if (!multi_ || !easy_) fail("libcurl could not start.");
  // Without this option, quitting would wait for a name server that does not answer.
  curl_multi_setopt(multi_.get(), CURLMOPT_QUICK_EXIT, 1L);
}

void CurlSession::require_accepted(CURLoption option, CURLcode result) {
  if (result != CURLE_OK) fail("libcurl refused option {}: {}.", static_cast<int>(option), curl_easy_strerror(result));
}

int CurlSession::code(CURLINFO which) const {
  long code = 0;
  curl_easy_getinfo(easy_.get(), which, &code);
  return static_cast<int>(code);
}

void CurlSession::begin(const std::string& url, const char* protocols, const ProxyChoice& proxy) {
  curl_easy_reset(easy_.get());
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, protocols);
  // Many proxies and bot filters refuse a request without a User-Agent.
  set(CURLOPT_USERAGENT, ("lullwork/" + this_version()).c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 20L);
  if (proxy.url) {
    set(CURLOPT_PROXY, proxy.url->c_str());
    set(CURLOPT_NOPROXY, "");
  }
  if (trusted_.native) set(CURLOPT_PROXY_SSL_OPTIONS, static_cast<long>(CURLSSLOPT_NATIVE_CA));
  if (!trusted_.file.empty()) set(CURLOPT_PROXY_CAINFO, trusted_.file.c_str());
  if (!trusted_.folder.empty()) set(CURLOPT_PROXY_CAPATH, trusted_.folder.c_str());
  if (!on_traffic_) return;
  set(CURLOPT_DEBUGFUNCTION, &count_bytes);
  set(CURLOPT_DEBUGDATA, &on_traffic_);
  set(CURLOPT_VERBOSE, 1L);
}

void CurlSession::trust_authorities() {
  if (trusted_.native) set(CURLOPT_SSL_OPTIONS, static_cast<long>(CURLSSLOPT_NATIVE_CA));
  if (!trusted_.file.empty()) set(CURLOPT_CAINFO, trusted_.file.c_str());
  if (!trusted_.folder.empty()) set(CURLOPT_CAPATH, trusted_.folder.c_str());
}

// The multi interface can be woken, so a stop takes effect at once even in a long poll.
CURLcode CurlSession::perform(const std::stop_token& stop, const std::function<bool()>& wait) {
  const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi_.get()); });
  curl_multi_add_handle(multi_.get(), easy_.get());
  CURLcode result = CURLE_OPERATION_TIMEDOUT;
  while (!stop.stop_requested()) {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    if (const CURLMsg* const finished = curl_multi_info_read(multi_.get(), &count)) {
      result = finished->data.result;
      break;
    }
    if (!wait()) break;
  }
  curl_multi_remove_handle(multi_.get(), easy_.get());
  return result;
}

void CurlSession::poll(double seconds) {
  curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(std::ceil(seconds * 1000)), nullptr);
}

// The message uses libcurl's fixed sentences, since its detailed ones can quote the proxy's URL and password.
void CurlSession::fail_with_cause(CURLcode result, const std::string& address, const ProxyChoice& proxy) const {
  const int from_proxy = code(CURLINFO_HTTP_CONNECTCODE);
  std::string cause = curl_easy_strerror(result);
  if (from_proxy >= 300) cause = formatted("The proxy answered with HTTP status {}", from_proxy);
  if (from_proxy == 407 || code(CURLINFO_PROXY_ERROR) == CURLPX_USER_REJECTED)
    cause = "The proxy wants another user name or password";
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
    cause += ". If this network has a certificate authority of its own, set SSL_CERT_FILE to its file";
  if (!proxy.label.empty()) fail<ProxyError>("Cannot reach {} through the proxy {}: {}.", address, proxy.label, cause);
  fail<NetworkError>("Cannot reach {}: {}.", address, cause);
}

}  // namespace lullwork
