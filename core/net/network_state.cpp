#include "core/net/network_state.h"

#include <algorithm>

namespace lullwork {
namespace {

// Small grants also keep the router's queue short, so the PC's other traffic stays quick.
constexpr int64_t grants_per_second = 20;
// An upload that woke late may catch up by this much time.
constexpr double catch_up_seconds = 0.05;
// A response of up to this size never waits, so that leases are renewed on time.
constexpr int64_t small_response_bytes = 32'000;

}  // namespace

void NetworkState::configure(const NetworkSettings& settings) {
  const std::scoped_lock lock(mutex_);
  if (settings.upload_bytes_per_second != settings_.upload_bytes_per_second) reserved_until_ = clock_.seconds();
  if (settings.download_bytes_per_second != settings_.download_bytes_per_second) downloads_paid_until_ = 0;
  settings_ = settings;
}

std::string NetworkState::proxy() const {
  const std::scoped_lock lock(mutex_);
  return settings_.proxy;
}

UploadGrant NetworkState::reserve_upload(int64_t wanted_bytes) {
  const std::scoped_lock lock(mutex_);
  const int64_t limit = settings_.upload_bytes_per_second;
  if (limit <= 0) return {.bytes = wanted_bytes, .limit = limit};
  const int64_t bytes = std::min(wanted_bytes, std::max<int64_t>(1, limit / grants_per_second));
  reserved_until_ = std::max(reserved_until_, clock_.seconds() - catch_up_seconds) +
                    (static_cast<double>(bytes) / static_cast<double>(limit));
  return {bytes, reserved_until_, limit};
}

void NetworkState::wait_after_download(int64_t bytes, int64_t received, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const int64_t limit = settings_.download_bytes_per_second;
  if (limit <= 0 || received <= small_response_bytes) return;
  downloads_paid_until_ = std::max(downloads_paid_until_, clock_.seconds() - catch_up_seconds) +
                          (static_cast<double>(bytes) / static_cast<double>(limit));
  const double seconds = downloads_paid_until_ - clock_.seconds();
  lock.unlock();
  if (seconds > 0 && !sleep_for(seconds, stop)) throw Stopped();
}

std::optional<double> NetworkState::seconds_until(const UploadGrant& grant) const {
  const std::scoped_lock lock(mutex_);
  if (grant.limit != settings_.upload_bytes_per_second) return std::nullopt;
  return std::max(0.0, grant.due - clock_.seconds());
}

}  // namespace lullwork
