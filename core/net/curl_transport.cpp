// The real transport, over libcurl.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/net/curl_session.h"
#include "core/net/shared_line.h"

namespace lullwork {
namespace {

constexpr int64_t max_error_bytes = 1 << 16;
constexpr double idle_poll_seconds = 0.25;
// How soon a waiting upload learns of a new limit.
constexpr double turn_poll_seconds = 0.05;

// Ed25519 first asks a project's server for its own key. The rest let any other server show whose it is.
constexpr const char* pinning_signatures =
    "ed25519:ecdsa_secp256r1_sha256:ecdsa_secp384r1_sha384:ecdsa_secp521r1_sha512:rsa_pss_rsae_sha256:"
    "rsa_pss_rsae_sha384:rsa_pss_rsae_sha512:rsa_pkcs1_sha256:rsa_pkcs1_sha384:rsa_pkcs1_sha512";

// How a server shows that it is the link's. libcurl checks either before it sends anything.
enum class Proof : uint8_t {
  pinned_key,
  // A certificate for the link's host that this PC trusts, as a proxy or a tunnel in front of the server has.
  authority
};

// The bytes of one call, on their way in and out.
struct Exchange {
  const HttpCall& call;
  const CurlSession& session;
  SharedLine& line;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, &curl_slist_free_all};
  std::ifstream source;
  std::ofstream sink;
  std::string body;
  // Both count from the file's first byte.
  int64_t sent = call.offset;
  int64_t received = 0;
  int64_t upload_end = 0;
  std::optional<UploadTurn> turn;
  // The upload is paused until its turn.
  bool waiting = false;
  bool too_long = false;
  // No exception may cross libcurl.
  std::exception_ptr failure;
  Stopwatch silence;

  HttpAnswer answer() {
    const char* peer = nullptr;
    if (session.code(CURLINFO_USED_PROXY) == 0) curl_easy_getinfo(session.handle(), CURLINFO_PRIMARY_IP, &peer);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(session.handle(), CURLINFO_RETRY_AFTER, &retry_after);
    return {session.code(CURLINFO_RESPONSE_CODE), std::move(body), peer == nullptr ? "" : peer, retry_after};
  }

  void add_header(const std::string& header) { headers.reset(curl_slist_append(headers.release(), header.c_str())); }

  // Only once the status is known: a server may ignore the range, and a refusal must leave the file alone.
  void open_sink(const Path& file, bool resumed) {
    received = resumed ? call.offset : 0;
    sink.open(file, resumed ? std::ios::binary | std::ios::in : std::ios::binary);
    sink.seekp(received);
  }

  bool is_web_page() const {
    const char* type = nullptr;
    curl_easy_getinfo(session.handle(), CURLINFO_CONTENT_TYPE, &type);
    return type != nullptr && lower_case(type).starts_with("text/html");
  }

  bool take(const char* bytes, int64_t count) {
    const int status = session.code(CURLINFO_RESPONSE_CODE);
    const bool succeeded = status == 200 || status == 206;
    if (succeeded && call.download_to && !sink.is_open()) {
      // It must not overwrite the part that has been downloaded.
      if (is_web_page()) fail<NetworkError>("A web page came in place of {}, such as a proxy's login page.", call.url);
      open_sink(*call.download_to, status == 206);
    }
    received += count;
    silence = {};
    too_long = received > (succeeded ? call.max_answer_bytes : max_error_bytes);
    if (too_long) return false;
    if (!succeeded || !call.download_to) {
      body.append(bytes, count);
    } else if (!sink.write(bytes, count).flush()) {
      fail("Cannot write {}: {}.", call.download_to->string(), std::strerror(errno));
    }
    if (succeeded && !call.upload_from && call.on_progress) call.on_progress(received);
    return true;
  }

  size_t give(char* bytes, int64_t room) {
    if (sent == upload_end) return 0;
    if (!turn || !line.seconds_until(*turn)) turn = line.take_turn(std::min(room, upload_end - sent));
    const UploadTurn mine = *turn;
    waiting = line.seconds_until(mine).value_or(0) > 0;
    if (waiting) return CURL_READFUNC_PAUSE;
    turn.reset();
    if (!source.read(bytes, std::min(room, mine.bytes))) {
      fail("Cannot read {} to its end.", call.upload_from.value_or("").string());
    }
    sent += source.gcount();
    silence = {};
    if (call.on_progress) call.on_progress(sent);
    return source.gcount();
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      if (exchange.take(bytes, static_cast<int64_t>(count))) return count;
    } catch (...) {
      exchange.failure = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      return exchange.give(bytes, static_cast<int64_t>(count));
    } catch (...) {
      exchange.failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }
};

class CurlTransport : public Transport {
 public:
  CurlTransport(std::shared_ptr<SharedLine> line, std::string pin) : line_(std::move(line)), pin_(std::move(pin)) {}

  // The proof that last worked is tried first, so that its connection is used again.
  HttpAnswer send(const HttpCall& call, const std::stop_token& stop) override {
    const Proof other = proof_ == Proof::pinned_key ? Proof::authority : Proof::pinned_key;
    for (const Proof proof : {proof_, other}) {
      if (std::optional<HttpAnswer> answer = send_with(proof, call, stop)) {
        proof_ = proof;
        return std::move(*answer);
      }
    }
    fail<WrongServer>(
        "The server at {} does not hold the key in the invite link, nor a certificate for its name that this PC "
        "trusts. Ask the project's owner for a new link.",
        call.url);
  }

 private:
  // Nothing, if the server lacks that proof.
  std::optional<HttpAnswer> send_with(Proof proof, const HttpCall& call, const std::stop_token& stop) {
    Exchange exchange{call, session_, *line_};
    const ProxyChoice proxy = choose_proxy(call.url);
    session_.begin(call.url, "https", proxy);
    // A proxy may offer HTTP/2, whose buffers would blur the upload limit and the progress.
    session_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    demand(proof);
    prepare_bodies(exchange);
    const CURLcode result = session_.perform(stop, [&] { return wait_for_news(exchange); });
    if (stop.stop_requested() && result != CURLE_OK) throw Stopped();
    if (exchange.failure) std::rethrow_exception(exchange.failure);
    // A proxy may refuse an upload and hang up before it has all been sent, and its error page may have any length.
    if (session_.code(CURLINFO_RESPONSE_CODE) >= 300 && result != CURLE_OK) return exchange.answer();
    if (exchange.too_long)
      fail<NetworkError>("{} sent more than the {} bytes expected.", call.url, call.max_answer_bytes);
    const bool unvouched = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    if (proof == Proof::pinned_key ? result == CURLE_SSL_PINNEDPUBKEYNOTMATCH : unvouched) return std::nullopt;
    if (result == CURLE_URL_MALFORMAT) fail("{} is not a valid address.", call.url);
    if (result != CURLE_OK) session_.explain(result, call.url, proxy);
    return exchange.answer();
  }

  // A wrong setting is never a reason to go around the proxy, and the user may mend it before the next try.
  ProxyChoice choose_proxy(const std::string& url) const {
    try {
      return proxy_for(url, line_->proxy());
    } catch (const Error& error) {
      fail<NetworkError>("The proxy setting is wrong. {}", error.what());
    }
  }

  void demand(Proof proof) {
    if (proof == Proof::authority) return session_.trust_authorities();
    // The pin stands in for an authority and a host name.
    const bool pinned = pin_ != any_project_pin;
    if (pinned) session_.set(CURLOPT_PINNEDPUBLICKEY, pin_.c_str());
    session_.set(CURLOPT_SSL_VERIFYPEER, 0L);
    session_.set(CURLOPT_SSL_VERIFYHOST, 0L);
    // Without a pin, a login page or a router still hears nothing, since it has no such key.
    session_.set(CURLOPT_SSL_SIGNATURE_ALGORITHMS, pinned ? pinning_signatures : "ed25519");
  }

  void prepare_bodies(Exchange& exchange) {
    const HttpCall& call = exchange.call;
    session_.set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    session_.set(CURLOPT_WRITEDATA, &exchange);
    if (call.download_to && call.offset > 0) exchange.add_header(formatted("Range: bytes={}-", call.offset));
    if (!call.authorization.empty()) exchange.add_header("Authorization: " + call.authorization);
    if (call.upload_from) {
      prepare_upload(exchange, *call.upload_from);
    } else if (!call.json.empty()) {
      session_.set(CURLOPT_POSTFIELDS, call.json.c_str());
      exchange.add_header("Content-Type: application/json");
    }
    session_.set(CURLOPT_HTTPHEADER, exchange.headers.get());
    session_.set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
  }

  void prepare_upload(Exchange& exchange, const Path& file) {
    exchange.source.open(file, std::ios::binary);
    if (!exchange.source) fail("Cannot read {}: {}.", file.string(), std::strerror(errno));
    const int64_t first = exchange.call.offset;
    const auto whole = static_cast<int64_t>(std::filesystem::file_size(file));
    const int64_t end = std::min(whole, exchange.call.upload_end);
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

  bool wait_for_news(Exchange& exchange) {
    const std::optional<UploadTurn> turn = exchange.waiting ? exchange.turn : std::nullopt;
    if (!turn && exchange.silence.seconds() >= exchange.call.patience_seconds) return false;
    session_.poll(turn ? std::min(turn_poll_seconds, line_->seconds_until(*turn).value_or(0)) : idle_poll_seconds);
    if (!turn) return true;
    // Waiting for our own limit is no fault of the server's.
    exchange.silence = {};
    exchange.waiting = line_->seconds_until(*turn).value_or(0) > 0;
    if (!exchange.waiting) curl_easy_pause(session_.handle(), CURLPAUSE_CONT);
    return true;
  }

  std::shared_ptr<SharedLine> line_;
  std::string pin_;
  Proof proof_ = Proof::pinned_key;
  CurlSession session_{[this](BytesMoved moved) {
    line_->bytes_up += moved.up;
    line_->bytes_down += moved.down;
  }};
};

}  // namespace

std::unique_ptr<Transport> curl_transport_on(std::shared_ptr<SharedLine> line, const std::string& tls_pin) {
  return std::make_unique<CurlTransport>(std::move(line), tls_pin);
}

std::unique_ptr<Transport> curl_transport(const std::string& tls_pin) {
  return curl_transport_on(std::make_shared<SharedLine>(), tls_pin);
}

}  // namespace lullwork
