// This file implements Transport with libcurl.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/net/curl_session.h"
#include "core/net/network_state.h"
#include "core/net/sockets.h"

namespace lullwork {
namespace {

constexpr double idle_poll_seconds = 0.25;
// An upload that waits for its grant learns of a new limit within this time.
constexpr double grant_poll_seconds = 0.05;

// With Ed25519 first, a project's server shows the project's own key. The other algorithms let any other server finish
// the handshake, so that the mismatch can be reported.
constexpr const char* pinning_signatures =
    "ed25519:ecdsa_secp256r1_sha256:ecdsa_secp384r1_sha384:ecdsa_secp521r1_sha512:rsa_pss_rsae_sha256:"
    "rsa_pss_rsae_sha384:rsa_pss_rsae_sha512:rsa_pkcs1_sha256:rsa_pkcs1_sha384:rsa_pkcs1_sha512";

// A server can prove in two ways that it is the one in the invite link. libcurl checks either before it sends anything.
enum class Authentication : uint8_t {
  pinned_key,
  // The server shows a certificate for the link's host that this PC trusts, as a proxy or a tunnel in front of it does.
  authority
};

// An Exchange holds the state of one request while its bytes go out and come in.
struct Exchange {
  const TransportRequest& request;
  const CurlSession& session;
  NetworkState& network;
  const std::stop_token& stop;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, &curl_slist_free_all};
  std::ifstream source;
  std::ofstream sink;
  std::string body;
  // These two count from the file's first byte, not from the request's offset.
  int64_t sent = request.offset;
  int64_t received = 0;
  int64_t upload_end = 0;
  std::optional<UploadGrant> grant;
  // True while the upload is paused until its grant is due.
  bool waiting = false;
  bool too_long = false;
  bool met_private_address = false;
  // No exception may cross libcurl, so a callback keeps it here.
  std::exception_ptr failure;
  Stopwatch idle_time;

  TransportResponse response() {
    const char* peer = nullptr;
    if (session.code(CURLINFO_USED_PROXY) == 0) curl_easy_getinfo(session.handle(), CURLINFO_PRIMARY_IP, &peer);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(session.handle(), CURLINFO_RETRY_AFTER, &retry_after);
    return {session.code(CURLINFO_RESPONSE_CODE), std::move(body), peer == nullptr ? "" : peer, retry_after};
  }

  void add_header(const std::string& header) { headers.reset(curl_slist_append(headers.release(), header.c_str())); }

  // The file is opened only once the status is known: a server may ignore the range, and a refusal must leave the file
  // alone.
  void open_sink(const Path& file, bool resumed) {
    received = resumed ? request.offset : 0;
    sink.open(file, resumed ? std::ios::binary | std::ios::in : std::ios::binary);
    sink.seekp(received);
  }

  bool is_web_page() const {
    const char* type = nullptr;
    curl_easy_getinfo(session.handle(), CURLINFO_CONTENT_TYPE, &type);
    return type != nullptr && lower_case(type).starts_with("text/html");
  }

  bool store_received(const char* bytes, int64_t count) {
    const int status = session.code(CURLINFO_RESPONSE_CODE);
    const bool succeeded = status == 200 || status == 206;
    if (succeeded && request.download_to && !sink.is_open()) {
      // A web page must not overwrite the part that has been downloaded.
      if (is_web_page()) fail<ProxyError>("A web page came in place of {}, such as a proxy's login page.", request.url);
      open_sink(*request.download_to, status == 206);
    }
    received += count;
    network.wait_after_download(count, received, stop);
    idle_time = {};
    too_long = received > (succeeded ? request.max_response_bytes : max_error_body_bytes);
    if (too_long) return false;
    if (!succeeded || !request.download_to) {
      body.append(bytes, count);
    } else if (!sink.write(bytes, count).flush()) {
      fail("Cannot write {}: {}.", request.download_to->string(), std::strerror(errno));
    }
    if (succeeded && !request.upload_from && request.on_progress) request.on_progress(received);
    return true;
  }

  size_t fill_upload_buffer(char* bytes, int64_t room) {
    if (sent == upload_end) return 0;
    if (!grant || !network.seconds_until(*grant)) grant = network.reserve_upload(std::min(room, upload_end - sent));
    const UploadGrant current = *grant;
    waiting = network.seconds_until(current).value_or(0) > 0;
    if (waiting) return CURL_READFUNC_PAUSE;
    grant.reset();
    if (!source.read(bytes, std::min(room, current.bytes))) {
      fail("Cannot read {} to its end.", request.upload_from.value_or("").string());
    }
    sent += source.gcount();
    idle_time = {};
    if (request.on_progress) request.on_progress(sent);
    return source.gcount();
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      if (exchange.store_received(bytes, static_cast<int64_t>(count))) return count;
    } catch (...) {
      exchange.failure = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
  }

  // A proxy is the user's own and looks names up itself, so with a proxy only the name can be judged.
  static curl_socket_t open_allowed_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& exchange = *static_cast<Exchange*>(self);
    const bool uses_proxy = exchange.session.code(CURLINFO_USED_PROXY) != 0;
    if (reach_of(uses_proxy ? exchange.request.url : numeric_host(*address)) >= exchange.request.least_reach)
      return new_socket(*address);
    exchange.met_private_address = true;
    return CURL_SOCKET_BAD;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      return exchange.fill_upload_buffer(bytes, static_cast<int64_t>(count));
    } catch (...) {
      exchange.failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }
};

class CurlTransport : public Transport {
 public:
  CurlTransport(std::shared_ptr<NetworkState> network, std::string pin)
      : network_(std::move(network)), pin_(std::move(pin)) {}

  // The authentication that last worked is tried first, so that its connection is used again.
  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    const Authentication other =
        authentication_ == Authentication::pinned_key ? Authentication::authority : Authentication::pinned_key;
    for (const Authentication authentication : {authentication_, other}) {
      if (std::optional<TransportResponse> response = send_with(authentication, request, stop)) {
        authentication_ = authentication;
        return std::move(*response);
      }
    }
    fail<WrongServer>(
        "The server at {} does not hold the key in the invite link, nor a certificate for its name that this PC "
        "trusts. Ask the project's owner for a new link.",
        request.url);
  }

 private:
  // Returns nothing if the server cannot be authenticated in this way.
  std::optional<TransportResponse> send_with(Authentication authentication, const TransportRequest& request,
                                             const std::stop_token& stop) {
    Exchange exchange{request, session_, *network_, stop};
    const ProxyChoice proxy = choose_proxy(request.url);
    session_.begin(request.url, "https", proxy);
    // A proxy may offer HTTP/2, whose buffers would blur the upload limit and the progress.
    session_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    require_authentication(authentication);
    prepare_bodies(exchange);
    if (request.least_reach != Reach::this_pc) {
      session_.set(CURLOPT_OPENSOCKETFUNCTION, &Exchange::open_allowed_socket);
      session_.set(CURLOPT_OPENSOCKETDATA, &exchange);
    }
    const CURLcode result = session_.perform(stop, [&] { return wait_for_activity(exchange); });
    if (stop.stop_requested() && result != CURLE_OK) throw Stopped();
    if (exchange.failure) std::rethrow_exception(exchange.failure);
    // A proxy may refuse an upload and hang up before it has all been sent, and its error page may have any length.
    if (session_.code(CURLINFO_RESPONSE_CODE) >= 300 && result != CURLE_OK) return exchange.response();
    if (exchange.too_long)
      fail<NetworkError>("{} sent more than the {} bytes expected.", request.url, request.max_response_bytes);
    const bool untrusted = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    if (authentication == Authentication::pinned_key ? result == CURLE_SSL_PINNEDPUBKEYNOTMATCH : untrusted)
      return std::nullopt;
    if (result == CURLE_URL_MALFORMAT) fail("{} is not a valid address.", request.url);
    if (result != CURLE_OK && exchange.met_private_address)
      fail<NetworkError>("{} leads to a private address, where its project list may not send you.", request.url);
    if (result != CURLE_OK) session_.fail_with_cause(result, request.url, proxy);
    return exchange.response();
  }

  // A wrong setting is never a reason to bypass the proxy, and the user may correct it before the next attempt.
  ProxyChoice choose_proxy(const std::string& url) const {
    try {
      return proxy_for(url, network_->proxy());
    } catch (const Error& error) {
      fail<ProxyError>("The proxy setting is wrong. {}", error.what());
    }
  }

  void require_authentication(Authentication authentication) {
    if (authentication == Authentication::authority) return session_.trust_authorities();
    // The pin replaces the checks of the certificate's authority and host name.
    const bool pinned = pin_ != any_project_pin;
    if (pinned) session_.set(CURLOPT_PINNEDPUBLICKEY, pin_.c_str());
    session_.set(CURLOPT_SSL_VERIFYPEER, 0L);
    session_.set(CURLOPT_SSL_VERIFYHOST, 0L);
    // Even without a pin, nothing is sent to a login page or a router, since they have no Ed25519 key.
    session_.set(CURLOPT_SSL_SIGNATURE_ALGORITHMS, pinned ? pinning_signatures : "ed25519");
  }

  void prepare_bodies(Exchange& exchange) {
    const TransportRequest& request = exchange.request;
    session_.set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    session_.set(CURLOPT_WRITEDATA, &exchange);
    if (request.download_to && request.offset > 0) exchange.add_header(formatted("Range: bytes={}-", request.offset));
    if (!request.authorization.empty()) exchange.add_header("Authorization: " + request.authorization);
    if (request.upload_from) {
      prepare_upload(exchange, *request.upload_from);
    } else if (!request.json.empty()) {
      session_.set(CURLOPT_POSTFIELDS, request.json.c_str());
      exchange.add_header("Content-Type: application/json");
    }
    session_.set(CURLOPT_HTTPHEADER, exchange.headers.get());
    session_.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }

  void prepare_upload(Exchange& exchange, const Path& file) {
    exchange.source.open(file, std::ios::binary);
    if (!exchange.source) fail("Cannot read {}: {}.", file.string(), std::strerror(errno));
    const int64_t first = exchange.request.offset;
    const auto whole = static_cast<int64_t>(std::filesystem::file_size(file));
    const int64_t end = std::min(whole, exchange.request.upload_end);
    if (first > 0 && first >= end) fail("Cannot send {} from byte {}: it has only {}.", file.string(), first, end);
    if (end - first < whole) exchange.add_header(formatted("Content-Range: bytes {}-{}/{}", first, end - 1, whole));
    exchange.source.seekg(first);
    exchange.upload_end = end;
    session_.set(CURLOPT_UPLOAD, 1L);
    session_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(end - first));
    session_.set(CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
    session_.set(CURLOPT_READFUNCTION, &Exchange::supply);
    session_.set(CURLOPT_READDATA, &exchange);
  }

  bool wait_for_activity(Exchange& exchange) {
    const std::optional<UploadGrant> grant = exchange.waiting ? exchange.grant : std::nullopt;
    if (!grant && exchange.idle_time.seconds() >= exchange.request.idle_timeout_seconds) return false;
    session_.poll(grant ? std::min(grant_poll_seconds, network_->seconds_until(*grant).value_or(0))
                        : idle_poll_seconds);
    if (!grant) return true;
    // Time spent waiting for our own upload limit does not count towards the idle timeout.
    exchange.idle_time = {};
    exchange.waiting = network_->seconds_until(*grant).value_or(0) > 0;
    if (!exchange.waiting) curl_easy_pause(session_.handle(), CURLPAUSE_CONT);
    return true;
  }

  std::shared_ptr<NetworkState> network_;
  std::string pin_;
  Authentication authentication_ = Authentication::pinned_key;
  CurlSession session_{[this](BytesMoved moved) {
    network_->bytes_up += moved.up;
    network_->bytes_down += moved.down;
  }};
};

}  // namespace

std::unique_ptr<Transport> curl_transport_on(std::shared_ptr<NetworkState> network, const std::string& tls_pin) {
  return std::make_unique<CurlTransport>(std::move(network), tls_pin);
}

std::unique_ptr<Transport> curl_transport(const std::string& tls_pin) {
  return curl_transport_on(std::make_shared<NetworkState>(), tls_pin);
}

}  // namespace lullwork
