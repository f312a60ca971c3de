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
  std::string body;
  // Of a PUT, whose body is in its slot's file by now.
  int64_t uploaded_bytes = 0;
};

struct HttpResponse {
  int status = 200;
  // The body is this JSON, or else the file.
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
  // Appears when the whole body is in.
  Path file;
  int64_t bytes = 0;
};

struct HttpHandlers {
  // Runs on the thread that moves bytes, so it must be quick.
  std::function<std::optional<UploadSlot>(const std::string& path)> upload_slot;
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
