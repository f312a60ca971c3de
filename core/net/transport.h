// One HTTP exchange: the edge at which a client meets the network.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/error.h"
#include "core/base/files.h"

namespace lullwork {

// The server could not be reached, or could not answer now. Trying again may help.
class NetworkError : public Error {
 public:
  using Error::Error;
};

// Whoever answered does not hold the pinned key. Nothing was sent to it.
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
  // Takes the body of a 200 answer.
  std::optional<Path> download_to;
  // A longer answer is refused as it arrives.
  int64_t max_answer_bytes = 8 << 20;
  // How long the exchange may go without a byte moving.
  double patience_seconds = 60;
  std::function<void(int64_t bytes_moved)> on_progress;
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};

// For one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual HttpAnswer send(const HttpCall& call, const std::stop_token& stop) = 0;
};

// Makes a transport that speaks only to a server whose TLS key has this pin.
using TransportFactory = std::function<std::unique_ptr<Transport>(const std::string& tls_pin)>;

std::unique_ptr<Transport> curl_transport(const std::string& tls_pin);

}  // namespace lullwork
