// An HttpError is a request that the HTTP server turns away by itself, before or instead of a handler.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/error.h"

namespace lullwork {

class HttpError : public Error {
 public:
  enum class Status : uint16_t {
    bad_request = 400,
    not_found = 404,
    content_too_large = 413,
    range_not_satisfiable = 416,
    unprocessable_content = 422,
    service_unavailable = 503
  };

  HttpError(Status status, const std::string& reason, int64_t retry_after_seconds = 0)
      : Error(reason), status_(status), retry_after_seconds_(retry_after_seconds) {}

  Status status() const { return status_; }
  // Returns zero if the response needs no Retry-After header.
  int64_t retry_after_seconds() const { return retry_after_seconds_; }

 private:
  Status status_;
  int64_t retry_after_seconds_;
};

}  // namespace lullwork
