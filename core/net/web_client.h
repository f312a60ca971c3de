// Calls the public web: it trusts the system's authorities and follows redirects, which a Transport never does.
#pragma once

#include <map>

#include "core/net/home_link.h"

namespace lullwork {

// Confines a call whose address a project chose.
struct Fence {
  // The project's own address, for may_point_to().
  std::string project;
  // As origin_of() gives them. No redirect leads to another.
  std::vector<std::string> origins;
};

struct FilePart {
  Path file;
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct WebCall {
  std::string url;
  // Goes to the scheme, host and port of `url`, and to no other.
  std::string bearer_token;
  // Asks for the headers alone, and stops at a redirect to another host.
  bool head = false;
  // Above zero, asks for no more than so many of the first bytes.
  int64_t first_bytes = 0;
  // Takes the body of a successful answer, after the bytes that it holds already.
  std::optional<Path> append_to;
  // A longer answer is refused as it arrives. Bytes held already count here and in the progress.
  int64_t max_answer_bytes = 16 << 20;
  double patience_seconds = 60;
  std::function<void(int64_t bytes)> on_progress;
  // Above zero, an answer that stays slower than this for as long as the patience lasts is given up.
  int64_t least_bytes_per_second = 0;
  // Open connections are used again, so a client's calls must all have the same one.
  std::optional<Fence> fence;
  // The body of a PUT. The progress is then how far into the file it has come.
  std::optional<FilePart> upload;
  // The body of a POST.
  std::string body;
};

struct WebAnswer {
  int status = 0;
  std::string body;
  // By their names in lower case.
  std::map<std::string, std::string> headers;

  bool succeeded() const { return status == 200 || status == 206; }
  // Empty if absent.
  std::string header(const std::string& name) const;
};

struct WebRoute {
  // As in LinkSettings.
  std::string proxy;
  // Told of all bytes as they move, headers and handshakes too.
  std::function<void(const BytesMoved& moved)> on_traffic;
  // Waits for leave to upload, and returns for how many of the bytes.
  std::function<int64_t(int64_t wanted_bytes, const std::stop_token& stop)> upload_turn;
};

// "https://host:port", which holds neither a password nor a signature, and so is safe to show. Empty for no address.
std::string origin_of(const std::string& url);

// For one thread at a time. It keeps its connections open from one call to the next.
class WebClient {
 public:
  explicit WebClient(WebRoute route = {});
  ~WebClient();
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;

  // Throws NetworkError where trying again may help.
  WebAnswer get(const WebCall& call, const std::stop_token& stop);
  // The same for a PUT, a POST or a DELETE, which follows no redirect.
  WebAnswer send(const std::string& method, const WebCall& call, const std::stop_token& stop);

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

// A store answers some sound requests with status 500 or 503, and expects them again. This asks a few times, with
// waits of under four seconds in all, and returns the last answer.
WebAnswer ask_store_patiently(const std::function<WebAnswer()>& ask, const std::stop_token& stop);

}  // namespace lullwork
