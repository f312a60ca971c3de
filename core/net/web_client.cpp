#include "core/net/web_client.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/clock.h"
#include "core/net/curl_session.h"
#include "core/net/reach.h"
#include "core/net/retry.h"
#include "core/net/sockets.h"

namespace lullwork {
namespace {

constexpr int max_redirects = 10;
constexpr double poll_seconds = 0.25;

// A Hop is one request with its response. Each redirect makes one more.
struct Hop {
  const WebRequest& request;
  std::string url;
  const CurlSession& session;
  const WebClientOptions& options;
  const std::stop_token& stop;
  int64_t offset = request.append_to ? size_or_zero(*request.append_to) : 0;
  int64_t received = 0;
  WebResponse response;
  std::ofstream sink;
  std::ifstream source;
  int64_t sent = 0;
  // True if the rest of the body is not wanted.
  bool cut_short = false;
  // No exception may cross libcurl, so a callback keeps it here.
  std::exception_ptr failure;
  Stopwatch idle_time;
  // The address policy kept the request from connecting to this address.
  std::optional<std::string> blocked_address;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, &curl_slist_free_all};

  void read_headers() {
    response.status = session.code(CURLINFO_RESPONSE_CODE);
    for (curl_header* header = curl_easy_nextheader(session.handle(), CURLH_HEADER, -1, nullptr); header != nullptr;
         header = curl_easy_nextheader(session.handle(), CURLH_HEADER, -1, header)) {
      response.headers[lower_case(header->name)] = header->value;
    }
  }

  // The file is opened only once the status is known: a server may ignore the range, and a refusal must leave the file
  // alone.
  void open_sink(const Path& file) {
    const bool resumed = response.status == 206;
    if (resumed && !response.header("content-range").starts_with(formatted("bytes {}-", offset))) {
      fail("{} sent another part of the file than was asked for.", Url(url).origin());
    }
    received = resumed ? offset : 0;
    sink.open(file, std::ios::binary | (resumed ? std::ios::app : std::ios::trunc));
  }

  void store_received(std::string_view bytes) {
    idle_time = {};
    if (response.status == 0) read_headers();
    if (!response.succeeded() || request.first_bytes > 0) {
      const size_t room = (response.succeeded() ? request.first_bytes : max_error_body_bytes) - response.body.size();
      response.body += bytes.substr(0, room);
      cut_short = bytes.size() > room;
      return;
    }
    if (request.append_to && !sink.is_open()) open_sink(*request.append_to);
    received += std::ssize(bytes);
    if (options.wait_after_download) options.wait_after_download(std::ssize(bytes), received, stop);
    idle_time = {};
    if (received > request.max_response_bytes) {
      fail("{} sent more than the {} bytes expected.", Url(url).origin(), request.max_response_bytes);
    }
    if (!request.append_to) {
      response.body += bytes;
    } else if (!(sink << bytes).flush()) {
      fail("Cannot write {}: {}.", request.append_to->string(), std::strerror(errno));
    }
    if (request.on_progress && !request.upload) request.on_progress(received);
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& hop = *static_cast<Hop*>(self);
    try {
      hop.store_received({bytes, count});
      if (!hop.cut_short) return count;
    } catch (...) {
      hop.failure = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
  }

  size_t fill_upload_buffer(const FilePart& part, char* bytes, int64_t room) {
    int64_t count = std::min(room, part.bytes - sent);
    if (count > 0 && options.wait_for_upload_grant) count = options.wait_for_upload_grant(count, stop);
    if (!source.read(bytes, count)) fail("Cannot read {} to its end.", part.file.string());
    sent += count;
    idle_time = {};
    if (request.on_progress) request.on_progress(part.offset + sent);
    return count;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& hop = *static_cast<Hop*>(self);
    try {
      return hop.request.upload ? hop.fill_upload_buffer(*hop.request.upload, bytes, static_cast<int64_t>(count)) : 0;
    } catch (...) {
      hop.failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  // libcurl calls this after it has looked the name up, and before a packet leaves. A proxy is the user's own and looks
  // names up itself, so with a proxy only the name can be judged.
  static curl_socket_t open_allowed_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& hop = *static_cast<Hop*>(self);
    const std::string target =
        hop.session.code(CURLINFO_USED_PROXY) != 0 ? Url(hop.url).origin() : numeric_host(*address);
    if (!hop.request.address_policy || may_point_to(hop.request.address_policy->project, target))
      return new_socket(*address);
    hop.blocked_address = target;
    return CURL_SOCKET_BAD;
  }
};

}  // namespace

std::string WebResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

class WebClient::Connection {
 public:
  explicit Connection(WebClientOptions options) : options_(std::move(options)), session_(options_.on_traffic) {}

  WebResponse send(const std::string& method, const WebRequest& request, const std::string& url,
                   const std::stop_token& stop) {
    const std::string origin = Url(url).origin();
    if (request.address_policy && !request.address_policy->allows_any_origin &&
        (origin.empty() || std::ranges::count(request.address_policy->origins, origin) == 0))
      fail("This leads to {}, which the project does not list.", origin);
    Hop hop{request, url, session_, options_, stop};
    const ProxyChoice proxy = proxy_for(url, options_.proxy);
    session_.begin(url, "https,http", proxy);
    session_.trust_authorities();
    prepare_request(hop);
    if (request.upload) prepare_upload(hop, *request.upload);
    if (method == "POST") prepare_post(hop);
    if (method != "GET") session_.set(CURLOPT_CUSTOMREQUEST, method.c_str());
    const Stopwatch& idle_time = hop.idle_time;
    const CURLcode result = session_.perform(stop, [&] {
      if (idle_time.seconds() >= request.idle_timeout_seconds) return false;
      session_.poll(poll_seconds);
      return true;
    });
    if (stop.stop_requested()) throw Stopped();
    if (hop.failure) std::rethrow_exception(hop.failure);
    if (result != CURLE_OK && !hop.cut_short) {
      if (!hop.blocked_address) session_.fail_with_cause(result, origin, proxy);
      fail("{} leads to the private address {}, where it may not send you.", origin, *hop.blocked_address);
    }
    hop.read_headers();
    return std::move(hop.response);
  }

  // Returns the URL that the last response redirects to, or an empty string.
  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(session_.handle(), CURLINFO_REDIRECT_URL, &url);
    return url == nullptr ? "" : url;
  }

 private:
  void prepare_request(Hop& hop) {
    const WebRequest& request = hop.request;
    session_.set(CURLOPT_WRITEFUNCTION, &Hop::receive);
    session_.set(CURLOPT_WRITEDATA, &hop);
    session_.set(CURLOPT_NOBODY, request.head ? 1L : 0L);
    if (request.address_policy) {
      session_.set(CURLOPT_OPENSOCKETFUNCTION, &Hop::open_allowed_socket);
      session_.set(CURLOPT_OPENSOCKETDATA, &hop);
    }
    if (request.min_bytes_per_second > 0) {
      session_.set(CURLOPT_LOW_SPEED_LIMIT, static_cast<long>(request.min_bytes_per_second));
      session_.set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.idle_timeout_seconds));
    }
    if (request.first_bytes > 0) session_.set(CURLOPT_RANGE, formatted("0-{}", request.first_bytes - 1).c_str());
    if (hop.offset > 0) session_.set(CURLOPT_RANGE, formatted("{}-", hop.offset).c_str());
    if (request.bearer_token.empty() || Url(hop.url).origin() != Url(request.url).origin()) return;
    session_.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    session_.set(CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }

  void prepare_post(Hop& hop) {
    // libcurl would call the body a form, and a store would keep that type for the object.
    hop.headers.reset(
        curl_slist_append(nullptr, std::string(trimmed("Content-Type: " + hop.request.content_type)).c_str()));
    session_.set(CURLOPT_HTTPHEADER, hop.headers.get());
    session_.set(CURLOPT_POSTFIELDS, hop.request.body.c_str());
  }

  void prepare_upload(Hop& hop, const FilePart& part) {
    hop.source.open(part.file, std::ios::binary);
    if (!hop.source.seekg(part.offset)) fail("Cannot read {}: {}.", part.file.string(), std::strerror(errno));
    session_.set(CURLOPT_UPLOAD, 1L);
    session_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(part.bytes));
    session_.set(CURLOPT_READFUNCTION, &Hop::supply);
    session_.set(CURLOPT_READDATA, &hop);
    // HTTP/2's buffers would blur the upload limit and the progress.
    session_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  }

  WebClientOptions options_;
  CurlSession session_;
};

WebClient::WebClient(WebClientOptions options) : connection_(std::make_unique<Connection>(std::move(options))) {}

WebClient::~WebClient() = default;

// Redirects are followed here, so that each hop gets its own choice of proxy and of token.
WebResponse WebClient::get(const WebRequest& request, const std::stop_token& stop) {
  std::string url = request.url;
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    WebResponse response = connection_->send("GET", request, url, stop);
    const std::string next = connection_->redirect();
    const std::string origin = Url(url).origin();
    const std::string next_origin = Url(next).origin();
    if (next.empty() || (request.head && next_origin != origin)) return response;
    if (next_origin.empty() || (origin.starts_with("https:") && !next_origin.starts_with("https:"))) {
      fail("{} points on to an address that is not HTTPS.", origin);
    }
    url = next;
  }
  fail("{} redirects more than {} times.", Url(request.url).origin(), max_redirects);
}

WebResponse WebClient::send(const std::string& method, const WebRequest& request, const std::stop_token& stop) {
  return connection_->send(method, request, request.url, stop);
}

WebResponse retry_store_request(const std::function<WebResponse()>& send, const std::stop_token& stop) {
  constexpr int max_attempts = 4;
  for (int attempt = 1;; ++attempt) {
    WebResponse response = send();
    // 501 says that the store lacks the operation.
    const bool is_transient = response.status == 429 || (response.status >= 500 && response.status != 501);
    if (!is_transient || attempt == max_attempts) return response;
    if (!sleep_for(backoff_seconds(attempt), stop)) throw Stopped();
  }
}

}  // namespace lullwork
