// The real transport, over libcurl. It keeps its connection open from one call to the next.
#include <curl/curl.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/clock.h"
#include "core/net/transport.h"

namespace lullwork {
namespace {

constexpr int64_t max_error_bytes = 1 << 16;

// The bytes of one call, on their way in and out.
struct Exchange {
  const HttpCall& call;
  CURL* handle;
  std::ifstream source;
  std::ofstream sink;
  std::string body;
  int64_t sent = 0;
  int64_t received = 0;
  bool too_long = false;
  Stopwatch silence;

  int status() const {
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  void note_progress() {
    silence = {};
    if (call.on_progress) call.on_progress(call.upload_from ? sent : received);
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    const bool succeeded = exchange.status() == 200;
    exchange.received += static_cast<int64_t>(count);
    exchange.too_long = exchange.received > (succeeded ? exchange.call.max_answer_bytes : max_error_bytes);
    if (exchange.too_long) return CURL_WRITEFUNC_ERROR;
    exchange.note_progress();
    if (succeeded && exchange.call.download_to) {
      return exchange.sink.write(bytes, static_cast<std::streamsize>(count)) ? count : CURL_WRITEFUNC_ERROR;
    }
    exchange.body.append(bytes, count);
    return count;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    exchange.source.read(bytes, static_cast<std::streamsize>(count));
    exchange.sent += exchange.source.gcount();
    exchange.note_progress();
    return exchange.source.gcount();
  }
};

class CurlTransport : public Transport {
 public:
  explicit CurlTransport(std::string pin) : pin_(std::move(pin)) {
    if (!multi_ || !easy_ || !json_headers_) fail("libcurl could not start.");
  }

  HttpAnswer send(const HttpCall& call, const std::stop_token& stop) override {
    Exchange exchange{call, easy_.get()};
    prepare(exchange);
    const CURLcode result = perform(exchange, stop);
    if (stop.stop_requested() && result != CURLE_OK) throw Stopped();
    if (exchange.too_long) fail("{} sent more than the {} bytes expected.", call.url, call.max_answer_bytes);
    if (call.download_to) {
      exchange.sink.close();
      if (!exchange.sink) fail("Cannot write {}: {}.", call.download_to->string(), std::strerror(errno));
    }
    if (result == CURLE_SSL_PINNEDPUBKEYNOTMATCH) {
      fail<WrongServer>(
          "The server at {} does not hold the key in the invite link. Ask the project's owner for a new link.",
          call.url);
    }
    if (result == CURLE_URL_MALFORMAT) fail("{} is not a valid address.", call.url);
    if (result != CURLE_OK) fail<NetworkError>("Cannot reach {}: {}.", call.url, curl_easy_strerror(result));
    return {exchange.status(), std::move(exchange.body)};
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode result = curl_easy_setopt(easy_.get(), option, value);
    if (result != CURLE_OK)
      fail("libcurl refused option {}: {}.", static_cast<int>(option), curl_easy_strerror(result));
  }

  void prepare(Exchange& exchange) {
    const HttpCall& call = exchange.call;
    curl_easy_reset(easy_.get());
    set(CURLOPT_URL, call.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    // The pin stands in for an authority and a host name. libcurl checks it before it sends anything.
    set(CURLOPT_PINNEDPUBLICKEY, pin_.c_str());
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
    // A proxy cannot reach this PC's own loopback.
    if (call.url.starts_with("https://127.0.0.1:")) set(CURLOPT_PROXY, "");
    set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    set(CURLOPT_WRITEDATA, &exchange);
    if (call.download_to) exchange.sink.open(*call.download_to, std::ios::binary);
    if (call.upload_from) {
      exchange.source.open(*call.upload_from, std::ios::binary);
      if (!exchange.source) fail("Cannot read {}: {}.", call.upload_from->string(), std::strerror(errno));
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(std::filesystem::file_size(*call.upload_from)));
      set(CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
      set(CURLOPT_READFUNCTION, &Exchange::supply);
      set(CURLOPT_READDATA, &exchange);
    } else if (!call.json.empty()) {
      set(CURLOPT_POSTFIELDS, call.json.c_str());
      set(CURLOPT_HTTPHEADER, json_headers_.get());
    }
    set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
  }

  // The multi interface can be woken, so a stop takes effect at once even in a long poll.
  CURLcode perform(const Exchange& exchange, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi_.get()); });
    curl_multi_add_handle(multi_.get(), easy_.get());
    CURLcode result = CURLE_OPERATION_TIMEDOUT;
    while (!stop.stop_requested() && exchange.silence.seconds() < exchange.call.patience_seconds) {
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      if (const CURLMsg* const finished = curl_multi_info_read(multi_.get(), &count)) {
        result = finished->data.result;
        break;
      }
      curl_multi_poll(multi_.get(), nullptr, 0, 250, nullptr);
    }
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return result;
  }

  std::string pin_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), &curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> json_headers_{
      curl_slist_append(nullptr, "Content-Type: application/json"), &curl_slist_free_all};
};

}  // namespace

std::unique_ptr<Transport> curl_transport(const std::string& tls_pin) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) fail("libcurl could not start: {}.", curl_easy_strerror(started));
  return std::make_unique<CurlTransport>(tls_pin);
}

}  // namespace lullwork
