#include "core/net/web_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/clock.h"
#include "core/net/proxy.h"
#include "core/net/reach.h"
#include "core/net/sockets.h"
#include "core/net/trust_store.h"

namespace lullwork {
namespace {

constexpr size_t max_error_bytes = 1 << 16;
constexpr int max_redirects = 10;
constexpr int poll_milliseconds = 250;

// One request and its answer. A call makes one more for each redirect.
struct Hop {
  const WebCall& call;
  std::string url;
  CURL* handle;
  const WebRoute& route;
  const std::stop_token& stop;
  int64_t offset = call.append_to ? size_or_zero(*call.append_to) : 0;
  int64_t received = 0;
  WebAnswer answer;
  std::ofstream sink;
  std::ifstream source;
  int64_t sent = 0;
  // The rest of the body is not wanted.
  bool cut_short = false;
  // No exception may cross libcurl.
  std::exception_ptr failure;
  Stopwatch silence;
  // An address that the fence kept it from.
  std::optional<std::string> barred;

  int code(CURLINFO which) const {
    long code = 0;
    curl_easy_getinfo(handle, which, &code);
    return static_cast<int>(code);
  }

  void read_headers() {
    answer.status = code(CURLINFO_RESPONSE_CODE);
    for (curl_header* header = curl_easy_nextheader(handle, CURLH_HEADER, -1, nullptr); header != nullptr;
         header = curl_easy_nextheader(handle, CURLH_HEADER, -1, header)) {
      answer.headers[lower_case(header->name)] = header->value;
    }
  }

  // Only once the status is known: a server may ignore the range, and a refusal must leave the file alone.
  void open_sink(const Path& file) {
    const bool resumed = answer.status == 206;
    if (resumed && !answer.header("content-range").starts_with(formatted("bytes {}-", offset))) {
      fail("{} sent another part of the file than was asked for.", origin_of(url));
    }
    received = resumed ? offset : 0;
    sink.open(file, std::ios::binary | (resumed ? std::ios::app : std::ios::trunc));
  }

  void take(std::string_view bytes) {
    silence = {};
    if (answer.status == 0) read_headers();
    if (!answer.succeeded() || call.first_bytes > 0) {
      const size_t room = (answer.succeeded() ? call.first_bytes : max_error_bytes) - answer.body.size();
      answer.body += bytes.substr(0, room);
      cut_short = bytes.size() > room;
      return;
    }
    if (call.append_to && !sink.is_open()) open_sink(*call.append_to);
    received += std::ssize(bytes);
    if (received > call.max_answer_bytes) {
      fail("{} sent more than the {} bytes expected.", origin_of(url), call.max_answer_bytes);
    }
    if (!call.append_to) {
      answer.body += bytes;
    } else if (!(sink << bytes).flush()) {
      fail("Cannot write {}: {}.", call.append_to->string(), std::strerror(errno));
    }
    if (call.on_progress && !call.upload) call.on_progress(received);
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& hop = *static_cast<Hop*>(self);
    try {
      hop.take({bytes, count});
      if (!hop.cut_short) return count;
    } catch (...) {
      hop.failure = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
  }

  size_t give(const FilePart& part, char* bytes, int64_t room) {
    int64_t count = std::min(room, part.bytes - sent);
    if (count > 0 && route.upload_turn) count = route.upload_turn(count, stop);
    if (!source.read(bytes, count)) fail("Cannot read {} to its end.", part.file.string());
    sent += count;
    silence = {};
    if (call.on_progress) call.on_progress(part.offset + sent);
    return count;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& hop = *static_cast<Hop*>(self);
    try {
      return hop.call.upload ? hop.give(*hop.call.upload, bytes, static_cast<int64_t>(count)) : 0;
    } catch (...) {
      hop.failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  // After the name has been looked up, and before a packet leaves. A proxy is the user's own, and looks names up
  // itself, so only the name can be judged then.
  static curl_socket_t open_fenced(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& hop = *static_cast<Hop*>(self);
    const std::string target = hop.code(CURLINFO_USED_PROXY) != 0 ? origin_of(hop.url) : numeric_host(*address);
    if (!hop.call.fence || may_point_to(hop.call.fence->project, target)) return new_socket(*address);
    hop.barred = target;
    return CURL_SOCKET_BAD;
  }
};

// libcurl's trace is the one place that tells of headers and handshakes as they move.
int count_bytes(CURL* /*handle*/, curl_infotype kind, char* /*bytes*/, size_t count, void* route) {
  if (kind == CURLINFO_TEXT) return 0;
  const bool up = kind == CURLINFO_HEADER_OUT || kind == CURLINFO_DATA_OUT || kind == CURLINFO_SSL_DATA_OUT;
  const auto bytes = static_cast<int64_t>(count);
  static_cast<WebRoute*>(route)->on_traffic(up ? BytesMoved{.up = bytes} : BytesMoved{.down = bytes});
  return 0;
}

// libcurl's fixed sentences, since its detailed ones can quote the proxy's URL.
[[noreturn]] void explain(CURLcode result, const Hop& hop, const ProxyChoice& proxy) {
  if (hop.barred)
    fail("{} leads to the private address {}, where this project may not send you.", origin_of(hop.url), *hop.barred);
  std::string cause = curl_easy_strerror(result);
  if (const int from_proxy = hop.code(CURLINFO_HTTP_CONNECTCODE); from_proxy >= 300) {
    cause = formatted("The proxy answered with HTTP status {}", from_proxy);
  }
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    cause += ". If this network has a certificate authority of its own, set SSL_CERT_FILE to its file";
  }
  fail<NetworkError>("Cannot reach {}{}: {}.", origin_of(hop.url),
                     proxy.label.empty() ? "" : " through the proxy " + proxy.label, cause);
}

}  // namespace

std::string WebAnswer::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), &curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return {};
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    if (curl_url_get(parsed.get(), which, &found, CURLU_NO_DEFAULT_PORT) != CURLUE_OK) return std::string();
    const std::unique_ptr<char, decltype(&curl_free)> owned(found, &curl_free);
    return lower_case(found);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "https" && scheme != "http") return {};
  const std::string port = part(CURLUPART_PORT);
  return formatted("{}://{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":" + port);
}

class WebClient::Connection {
 public:
  explicit Connection(WebRoute route) : route_(std::move(route)) {
    if (!multi_ || !easy_) fail("libcurl could not start.");
    // Otherwise quitting would wait for a name server that does not answer.
    curl_multi_setopt(multi_.get(), CURLMOPT_QUICK_EXIT, 1L);
  }

  WebAnswer ask(const std::string& method, const WebCall& call, const std::string& url, const std::stop_token& stop) {
    if (call.fence && std::ranges::count(call.fence->origins, origin_of(url)) == 0)
      fail("This leads to {}, which the project does not list.", origin_of(url));
    Hop hop{call, url, easy_.get(), route_, stop};
    const ProxyChoice proxy = proxy_for(url, route_.proxy);
    prepare_connection(url, proxy);
    prepare_request(hop);
    if (call.upload) prepare_upload(hop, *call.upload);
    if (method != "GET") set(CURLOPT_CUSTOMREQUEST, method.c_str());
    const CURLcode result = perform(hop, stop);
    if (stop.stop_requested()) throw Stopped();
    if (hop.failure) std::rethrow_exception(hop.failure);
    if (result != CURLE_OK && !hop.cut_short) explain(result, hop, proxy);
    hop.read_headers();
    return std::move(hop.answer);
  }

  // Where the last answer points, if anywhere.
  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(easy_.get(), CURLINFO_REDIRECT_URL, &url);
    return url == nullptr ? "" : url;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode result = curl_easy_setopt(easy_.get(), option, value);
    if (result != CURLE_OK)
      fail("libcurl refused option {}: {}.", static_cast<int>(option), curl_easy_strerror(result));
  }

  void prepare_connection(const std::string& url, const ProxyChoice& proxy) {
    curl_easy_reset(easy_.get());
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "https,http");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    set(CURLOPT_USERAGENT, "lullwork");
    if (!trust_.file.empty()) {
      set(CURLOPT_CAINFO, trust_.file.c_str());
      set(CURLOPT_PROXY_CAINFO, trust_.file.c_str());
    }
    if (!trust_.folder.empty()) {
      set(CURLOPT_CAPATH, trust_.folder.c_str());
      set(CURLOPT_PROXY_CAPATH, trust_.folder.c_str());
    }
    if (proxy.url) {
      set(CURLOPT_PROXY, proxy.url->c_str());
      set(CURLOPT_NOPROXY, "");
    }
    if (!route_.on_traffic) return;
    set(CURLOPT_DEBUGFUNCTION, &count_bytes);
    set(CURLOPT_DEBUGDATA, &route_);
    set(CURLOPT_VERBOSE, 1L);
  }

  void prepare_request(Hop& hop) {
    const WebCall& call = hop.call;
    set(CURLOPT_WRITEFUNCTION, &Hop::receive);
    set(CURLOPT_WRITEDATA, &hop);
    set(CURLOPT_NOBODY, call.head ? 1L : 0L);
    if (call.fence) {
      set(CURLOPT_OPENSOCKETFUNCTION, &Hop::open_fenced);
      set(CURLOPT_OPENSOCKETDATA, &hop);
    }
    if (call.least_bytes_per_second > 0) {
      set(CURLOPT_LOW_SPEED_LIMIT, static_cast<long>(call.least_bytes_per_second));
      set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(call.patience_seconds));
    }
    if (call.first_bytes > 0) set(CURLOPT_RANGE, formatted("0-{}", call.first_bytes - 1).c_str());
    if (hop.offset > 0) set(CURLOPT_RANGE, formatted("{}-", hop.offset).c_str());
    if (call.bearer_token.empty() || origin_of(hop.url) != origin_of(call.url)) return;
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, call.bearer_token.c_str());
  }

  void prepare_upload(Hop& hop, const FilePart& part) {
    hop.source.open(part.file, std::ios::binary);
    if (!hop.source.seekg(part.offset)) fail("Cannot read {}: {}.", part.file.string(), std::strerror(errno));
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(part.bytes));
    set(CURLOPT_READFUNCTION, &Hop::supply);
    set(CURLOPT_READDATA, &hop);
    // HTTP/2's buffers would blur the upload limit and the progress.
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  }

  // The multi interface can be woken, so a stop takes effect at once.
  CURLcode perform(const Hop& hop, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi_.get()); });
    curl_multi_add_handle(multi_.get(), easy_.get());
    CURLcode result = CURLE_OPERATION_TIMEDOUT;
    while (!stop.stop_requested() && hop.silence.seconds() < hop.call.patience_seconds) {
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      if (const CURLMsg* const finished = curl_multi_info_read(multi_.get(), &count)) {
        result = finished->data.result;
        break;
      }
      curl_multi_poll(multi_.get(), nullptr, 0, poll_milliseconds, nullptr);
    }
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return result;
  }

  WebRoute route_;
  TrustStore trust_ = system_trust_store();
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), &curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
};

WebClient::WebClient(WebRoute route) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) fail("libcurl could not start: {}.", curl_easy_strerror(started));
  connection_ = std::make_unique<Connection>(std::move(route));
}

WebClient::~WebClient() = default;

// Redirects are followed here, so that each hop gets its own choice of proxy and of token.
WebAnswer WebClient::get(const WebCall& call, const std::stop_token& stop) {
  std::string url = call.url;
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    WebAnswer answer = connection_->ask("GET", call, url, stop);
    const std::string next = connection_->redirect();
    const std::string origin = origin_of(next);
    if (next.empty() || (call.head && origin != origin_of(url))) return answer;
    if (origin.empty() || (origin_of(url).starts_with("https:") && !origin.starts_with("https:"))) {
      fail("{} points on to an address that is not HTTPS.", origin_of(url));
    }
    url = next;
  }
  fail("{} redirects more than {} times.", origin_of(call.url), max_redirects);
}

WebAnswer WebClient::send(const std::string& method, const WebCall& call, const std::stop_token& stop) {
  return connection_->ask(method, call, call.url, stop);
}

}  // namespace lullwork
