#include "core/http/load_gauge.h"

namespace lullwork {
namespace {

// About a tenth of a second of work.
constexpr int most_queued_requests = 256;
constexpr double longest_backlog_seconds = 0.25;
// And up to twice that more, so that those who are turned away together do not return together.
constexpr int64_t least_retry_seconds = 10;

}  // namespace

void LoadGauge::note_backlog(bool any_waiting) {
  if (!any_waiting) return backlog_age_.reset();
  if (!backlog_age_) backlog_age_.emplace();
}

bool LoadGauge::must_shed() {
  if (queued_requests >= most_queued_requests) return true;
  // Only half, since the handlers may be idle while handshakes pile up.
  return backlog_age_ && backlog_age_->seconds() > longest_backlog_seconds && jitter_.below(2) == 0;
}

Refusal LoadGauge::refusal() {
  Refusal busy(refused::unavailable, "The server is overloaded. Try again later.");
  busy.retry_after_seconds = least_retry_seconds + static_cast<int64_t>(jitter_.below(2 * least_retry_seconds));
  return busy;
}

}  // namespace lullwork
