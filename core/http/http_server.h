// An HTTP server. One thread moves all bytes, so a slow or waiting client holds no thread; a few more run handlers.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/files/files.h"

namespace lullwork {

class Refusal;
class ServerCertificates;

struct HttpRequest {
  // A HEAD arrives as a GET, and its answer leaves without the body.
  std::string method;
  // Without the query.
  std::string path;
  // A PUT's is in its slot's file instead.
  std::string body;
  bool accepts_gzip = false;
  // The value of that header, if there is one.
  std::string authorization;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  // Sent in place of the body, from where the request's Range says.
  std::optional<Path> file;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
};

HttpResponse response_to(const Refusal& refusal);

// The way back to a client. It may be kept, and used once from any thread, for as long as the server lives.
class Reply {
 public:
  virtual ~Reply() = default;
  virtual void send(HttpResponse response) = 0;
  virtual bool client_is_gone() const = 0;
};

struct UploadSlot {
  // It exists, and holds the start of the blob.
  Path file;
  int64_t bytes = 0;
};

enum class Lane : uint8_t {
  // Refused with Retry-After while the server is overloaded.
  ordinary,
  vital,
  // Vital too, and on threads of its own, so that it holds up no other.
  slow
};

struct HttpHandlers {
  // These two run on the thread that moves bytes, so they must be quick.
  std::function<std::optional<UploadSlot>(const std::string& path)> upload_slot;
  // Hears of the bytes of files as they move, so a broken transfer counts for what it was.
  std::function<void(int64_t received, int64_t sent)> count;
  // May block, and must not throw.
  std::function<void(const HttpRequest& request, const std::shared_ptr<Reply>& reply)> handle;
  // If there is one, it may throw a Refusal before the body is read. It must be quick too.
  std::function<void(const std::string& peer, std::string_view forwarded_for)> admit;
  std::function<Lane(const HttpRequest& request)> lane_of = [](const HttpRequest&) { return Lane::vital; };
};

class HttpServer {
 public:
  // Port 0 picks a free one. Without certificates it speaks plain HTTP, and listens on loopback only.
  HttpServer(const std::string& host, uint16_t port, std::shared_ptr<ServerCertificates> certificates,
             HttpHandlers handlers);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  uint16_t port() const;
  // On return no handler runs, or ever will.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lullwork
