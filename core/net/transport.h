// A Transport sends one HTTP request to a project and returns the response. The simulation replaces it with its own.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/error.h"
#include "core/base/files/files.h"
#include "core/net/reach.h"

namespace lullwork {

// The server could not be reached, or could not answer now. Trying again may help.
class NetworkError : public Error {
 public:
  using Error::Error;
};

// The request failed at a proxy or on its way through one, so the user may have to fix something on their own side.
class ProxyError : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

// Whoever answered has not proved that it holds the project's key.
class WrongServer : public Error {
 public:
  using Error::Error;
};

struct TransportRequest {
  std::string method = "GET";
  std::string url;
  // The request's body is this JSON, or else the file.
  std::string json;
  std::optional<Path> upload_from;
  // The body of a 200 or 206 response is written to this file as it arrives.
  std::optional<Path> download_to;
  // This many bytes of the file have moved already, and are skipped.
  int64_t offset = 0;
  // A longer response is refused as it arrives. The offset counts towards the limit.
  int64_t max_response_bytes = 8 << 20;
  // The request fails if no byte moves for this long.
  double idle_timeout_seconds = 60;
  // The reported count includes the offset.
  std::function<void(int64_t bytes_moved)> on_progress;
  // An upload ends before this byte of the file, or with the file.
  int64_t upload_end = INT64_MAX;
  // This is the value of the Authorization header. If it is empty, none is sent.
  std::string authorization;
  // The request is refused if the server's name leads to an address with a narrower reach than this.
  Reach least_reach = Reach::this_pc;
};

struct TransportResponse {
  int status = 0;
  std::string body;
  // This is the numeric address that answered. It is empty if a proxy was used.
  std::string peer;
  // This is zero if the response has no Retry-After header.
  int64_t retry_after_seconds = 0;
};

// Only one thread at a time may use a Transport.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual TransportResponse send(const TransportRequest& request, const std::stop_token& stop) = 0;
};

// A TransportFactory makes a transport that talks only to a server whose TLS key has this pin.
using TransportFactory = std::function<std::unique_ptr<Transport>(const std::string& tls_pin)>;

// This pin accepts any Ed25519 key, and so proves nothing. It is for asking a project how its key has changed.
constexpr const char* any_project_pin = "";

// Returns a transport that uses the environment's proxy and has no upload limit.
std::unique_ptr<Transport> curl_transport(const std::string& tls_pin);

}  // namespace lullwork
