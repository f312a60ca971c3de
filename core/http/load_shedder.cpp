#include "core/http/load_shedder.h"

namespace lullwork {
namespace {

// This many requests are about a tenth of a second of work.
constexpr int max_queued_requests = 256;
constexpr double max_backlog_seconds = 0.25;
// Up to twice as much is added at random, so that clients that are turned away together do not return together.
constexpr int64_t min_retry_seconds = 10;

}  // namespace

void LoadShedder::note_backlog(bool any_waiting) {
  if (!any_waiting) return backlog_age_.reset();
  if (!backlog_age_) backlog_age_.emplace();
}

bool LoadShedder::must_shed() {
  if (queued_requests >= max_queued_requests) return true;
  // Only half of the requests are shed, since the handlers may be idle while handshakes pile up.
  return backlog_age_ && backlog_age_->seconds() > max_backlog_seconds && jitter_.below(2) == 0;
}

HttpError LoadShedder::overload_error() {
  return {HttpError::Status::service_unavailable, "The server is overloaded. Try again later.",
          min_retry_seconds + static_cast<int64_t>(jitter_.below(2 * min_retry_seconds))};
}

}  // namespace lullwork
