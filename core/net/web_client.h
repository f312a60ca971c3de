// A WebClient sends requests to the public web. Unlike a Transport, it always checks certificates against the system's
// authorities, and it follows redirects.
#pragma once

#include <map>

#include "core/net/network_access.h"
#include "core/net/url.h"

namespace lullwork {

// An AddressPolicy limits where a request may go when a project has chosen its address.
struct AddressPolicy {
  // This is the project's own address, for may_point_to().
  std::string project;
  // Neither the request nor a redirect may lead to any other origin. Each has the form of Url::origin().
  std::vector<std::string> origins;
  // If this is true, `origins` is ignored, and only the reach of each address counts.
  bool allows_any_origin = false;
};

struct FilePart {
  Path file;
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct WebRequest {
  std::string url;
  // The token is sent to the scheme, host and port of `url`, and to no other.
  std::string bearer_token;
  // A HEAD request asks for the headers alone, and stops at a redirect to another host.
  bool head = false;
  // If this is above zero, the request asks for at most so many of the first bytes.
  int64_t first_bytes = 0;
  // The body of a successful response is appended to the bytes that this file holds already.
  std::optional<Path> append_to;
  // A longer response is refused as it arrives. Bytes that the file holds already count here and in the progress.
  int64_t max_response_bytes = 16 << 20;
  double idle_timeout_seconds = 60;
  std::function<void(int64_t bytes)> on_progress;
  // If this is above zero, a response that stays slower for the length of the idle timeout is given up.
  int64_t min_bytes_per_second = 0;
  // Open connections are used again, so all requests of one client must have the same policy.
  std::optional<AddressPolicy> address_policy;
  // This is the body of a PUT. The progress is then the position that has been reached in the file.
  std::optional<FilePart> upload;
  // This is the body of a POST, which has no Content-Type unless one is given.
  std::string body;
  std::string content_type = {};
};

struct WebResponse {
  int status = 0;
  std::string body;
  // The headers' names are in lower case.
  std::map<std::string, std::string> headers;

  bool succeeded() const { return status == 200 || status == 206; }
  // Returns an empty string if the header is absent.
  std::string header(const std::string& name) const;
};

struct WebClientOptions {
  // This means the same as NetworkSettings::proxy.
  std::string proxy;
  // This function is told of all bytes as they move, including headers and handshakes.
  std::function<void(const BytesMoved& moved)> on_traffic;
  // This function waits until the upload limit allows some of the bytes, and returns how many.
  std::function<int64_t(int64_t wanted_bytes, const std::stop_token& stop)> wait_for_upload_grant;
  // This function does what NetworkAccess::wait_after_download() does.
  std::function<void(int64_t bytes, int64_t received, const std::stop_token& stop)> wait_after_download = {};
};

// Only one thread at a time may use a WebClient. It keeps its connections open from one request to the next.
class WebClient {
 public:
  explicit WebClient(WebClientOptions options = {});
  ~WebClient();
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;

  // Throws NetworkError where trying again may help.
  WebResponse get(const WebRequest& request, const std::stop_token& stop);
  // Sends a PUT, a POST or a DELETE, and follows no redirect. It throws as get() does.
  WebResponse send(const std::string& method, const WebRequest& request, const std::stop_token& stop);

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

// An S3 store answers some valid requests with status 500 or 503, and expects a retry. This function sends the request
// a few times, with waits of under four seconds in all, and returns the last response.
WebResponse retry_store_request(const std::function<WebResponse()>& send, const std::stop_token& stop);

}  // namespace lullwork
