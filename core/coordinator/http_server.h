// An HTTPS server. One thread moves all bytes, so a slow or waiting client holds no thread; a few more run handlers.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/base/files.h"
#include "core/crypto/certificate.h"

namespace lullwork {

struct HttpRequest {
  std::string method;
  std::string path;
  // A PUT's is in its slot's file instead.
  std::string body;
};

struct HttpResponse {
  int status = 200;
  // The body is this JSON, or else the file, from where the request's Range says.
  std::string json;
  std::optional<Path> file;
};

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

struct HttpHandlers {
  // These two run on the thread that moves bytes, so they must be quick.
  std::function<std::optional<UploadSlot>(const std::string& path)> upload_slot;
  // Hears of the bytes of files as they move, so a broken transfer counts for what it was.
  std::function<void(int64_t received, int64_t sent)> count;
  // May block, and must not throw.
  std::function<void(const HttpRequest& request, const std::shared_ptr<Reply>& reply)> handle;
};

class HttpServer {
 public:
  // Port 0 picks a free one.
  HttpServer(const std::string& host, uint16_t port, const TlsIdentity& identity, HttpHandlers handlers);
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
