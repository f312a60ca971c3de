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

constexpr size_t max_error_bytes = 1 << 16;
constexpr int max_redirects = 10;
constexpr double poll_seconds = 0.25;

// One request and its answer. A call makes one more for each redirect.
struct Hop {
  const WebCall& call;
  std::string url;
  const CurlSession& session;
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
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, &curl_slist_free_all};

  void read_headers() {
    answer.status = session.code(CURLINFO_RESPONSE_CODE);
    for (curl_header* header = curl_easy_nextheader(session.handle(), CURLH_HEADER, -1, nullptr); header != nullptr;
         header = curl_easy_nextheader(session.handle(), CURLH_HEADER, -1, header)) {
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
    const std::string target = hop.session.code(CURLINFO_USED_PROXY) != 0 ? origin_of(hop.url) : numeric_host(*address);
    if (!hop.call.fence || may_point_to(hop.call.fence->project, target)) return new_socket(*address);
    hop.barred = target;
    return CURL_SOCKET_BAD;
  }
};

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
  explicit Connection(WebRoute route) : route_(std::move(route)), session_(route_.on_traffic) {}

  WebAnswer ask(const std::string& method, const WebCall& call, const std::string& url, const std::stop_token& stop) {
    if (call.fence && std::ranges::count(call.fence->origins, origin_of(url)) == 0)
      fail("This leads to {}, which the project does not list.", origin_of(url));
    Hop hop{call, url, session_, route_, stop};
    const ProxyChoice proxy = proxy_for(url, route_.proxy);
    session_.begin(url, "https,http", proxy);
    session_.trust_authorities();
    prepare_request(hop);
    if (call.upload) prepare_upload(hop, *call.upload);
    if (method == "POST") prepare_post(hop);
    if (method != "GET") session_.set(CURLOPT_CUSTOMREQUEST, method.c_str());
    const CURLcode result = session_.perform(stop, [&] {
      if (hop.silence.seconds() >= call.patience_seconds) return false;
      session_.poll(poll_seconds);
      return true;
    });
    if (stop.stop_requested()) throw Stopped();
    if (hop.failure) std::rethrow_exception(hop.failure);
    if (result != CURLE_OK && !hop.cut_short) {
      if (!hop.barred) session_.explain(result, origin_of(url), proxy);
      fail("{} leads to the private address {}, where this project may not send you.", origin_of(url), *hop.barred);
    }
    hop.read_headers();
    return std::move(hop.answer);
  }

  // Where the last answer points, if anywhere.
  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(session_.handle(), CURLINFO_REDIRECT_URL, &url);
    return url == nullptr ? "" : url;
  }

 private:
  void prepare_request(Hop& hop) {
    const WebCall& call = hop.call;
    session_.set(CURLOPT_WRITEFUNCTION, &Hop::receive);
    session_.set(CURLOPT_WRITEDATA, &hop);
    session_.set(CURLOPT_NOBODY, call.head ? 1L : 0L);
    if (call.fence) {
      session_.set(CURLOPT_OPENSOCKETFUNCTION, &Hop::open_fenced);
      session_.set(CURLOPT_OPENSOCKETDATA, &hop);
    }
    if (call.least_bytes_per_second > 0) {
      session_.set(CURLOPT_LOW_SPEED_LIMIT, static_cast<long>(call.least_bytes_per_second));
      session_.set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(call.patience_seconds));
    }
    if (call.first_bytes > 0) session_.set(CURLOPT_RANGE, formatted("0-{}", call.first_bytes - 1).c_str());
    if (hop.offset > 0) session_.set(CURLOPT_RANGE, formatted("{}-", hop.offset).c_str());
    if (call.bearer_token.empty() || origin_of(hop.url) != origin_of(call.url)) return;
    session_.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    session_.set(CURLOPT_XOAUTH2_BEARER, call.bearer_token.c_str());
  }

  void prepare_post(Hop& hop) {
    // libcurl would call the body a form, and a store would keep that type for the object.
    hop.headers.reset(curl_slist_append(nullptr, "Content-Type:"));
    session_.set(CURLOPT_HTTPHEADER, hop.headers.get());
    session_.set(CURLOPT_POSTFIELDS, hop.call.body.c_str());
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

  WebRoute route_;
  CurlSession session_;
};

WebClient::WebClient(WebRoute route) : connection_(std::make_unique<Connection>(std::move(route))) {}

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

WebAnswer ask_store_patiently(const std::function<WebAnswer()>& ask, const std::stop_token& stop) {
  constexpr int most_tries = 4;
  for (int tries = 1;; ++tries) {
    WebAnswer answer = ask();
    // 501 says that the store lacks the operation.
    const bool may_pass = answer.status == 429 || (answer.status >= 500 && answer.status != 501);
    if (!may_pass || tries == most_tries) return answer;
    if (!sleep_for(backoff_seconds(tries), stop)) throw Stopped();
  }
}

}  // namespace lullwork
