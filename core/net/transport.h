// One HTTP exchange: the edge at which a client meets the network.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/error.h"
#include "core/base/files/files.h"

namespace lullwork {

// The server could not be reached, or could not answer now. Trying again may help.
class NetworkError : public Error {
 public:
  using Error::Error;
};

// Whoever answered has not proved that it holds the project's key.
class WrongServer : public Error {
 public:
  using Error::Error;
};

struct HttpCall {
  std::string method = "GET";
  std::string url;
  // The body is this JSON, or else the file.
  std::string json;
  std::optional<Path> upload_from;
  // Takes the body of a 200 or 206 answer as it arrives.
  std::optional<Path> download_to;
  // The bytes of the file that have moved already, and are skipped.
  int64_t offset = 0;
  // A longer answer is refused as it arrives. The offset counts towards it.
  int64_t max_answer_bytes = 8 << 20;
  // How long the exchange may go without a byte moving.
  double patience_seconds = 60;
  // The offset counts here too.
  std::function<void(int64_t bytes_moved)> on_progress;
  // An upload ends before this byte of the file, or with the file.
  int64_t upload_end = INT64_MAX;
  // The value of the Authorization header. Empty for none.
  std::string authorization;
};

struct HttpAnswer {
  int status = 0;
  std::string body;
  // The numeric address that answered. Empty through a proxy.
  std::string peer;
  // Zero if the answer has no Retry-After.
  int64_t retry_after_seconds = 0;
};

// For one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual HttpAnswer send(const HttpCall& call, const std::stop_token& stop) = 0;
};

// Makes a transport that speaks only to a server whose TLS key has this pin.
using TransportFactory = std::function<std::unique_ptr<Transport>(const std::string& tls_pin)>;

// In place of a pin: it takes any Ed25519 key, and so proves nothing. For asking a project how its key has changed.
constexpr const char* any_project_pin = "";

// With the environment's proxy, and no limit.
std::unique_ptr<Transport> curl_transport(const std::string& tls_pin);

}  // namespace lullwork
