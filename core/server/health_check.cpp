#include "core/server/health_check.h"

#include <utility>

namespace lullwork {
namespace {

constexpr double stalled_after_seconds = 30;

}  // namespace

void HealthCheck::set_condition(ProjectCondition condition) {
  const std::scoped_lock lock(mutex_);
  condition_ = std::move(condition);
}

void HealthCheck::record_tick(double now) {
  const std::scoped_lock lock(mutex_);
  last_tick_ = now;
}

void HealthCheck::set_fatal_error(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  fatal_error_ = message;
}

void HealthCheck::require_no_fatal_error() const {
  const std::scoped_lock lock(mutex_);
  if (fatal_error_) throw Error(*fatal_error_);
}

HttpResponse HealthCheck::response(bool has_metrics_token, double now) const {
  const std::optional<std::string> found = problem(has_metrics_token, now);
  return {
      .status = found ? 503 : 200, .body = found.value_or("ok") + "\n", .content_type = "text/plain; charset=utf-8"};
}

std::optional<std::string> HealthCheck::problem(bool has_metrics_token, double now) const {
  const std::scoped_lock lock(mutex_);
  if (fatal_error_) return "The server cannot go on. Its log says why.";
  if (!condition_.damage.empty()) {
    // A blob's hash would let a stranger confirm a guess at the base model or the data.
    const bool may_name_blobs = !condition_.invite_only || has_metrics_token;
    return may_name_blobs ? condition_.damage : "A file of the project is damaged. Its log says which.";
  }
  if (condition_.lacks_disk_space) return "The project is paused until it has more disk space. The log says how much.";
  if (now > last_tick_ + stalled_after_seconds)
    return "The server cannot update the project's state. Check its log and its disk.";
  return std::nullopt;
}

}  // namespace lullwork
