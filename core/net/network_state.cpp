#include "core/net/network_state.h"

#include <algorithm>

namespace lullwork {
namespace {

// Small grants also keep the router's queue short, so the PC's other traffic stays quick.
constexpr int64_t grants_per_second = 20;
// An upload that woke late may catch up by this much time.
constexpr double catch_up_seconds = 0.05;

}  // namespace

void NetworkState::configure(const NetworkSettings& settings) {
  const std::scoped_lock lock(mutex_);
  if (settings.upload_bytes_per_second != settings_.upload_bytes_per_second) reserved_until_ = clock_.seconds();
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

std::optional<double> NetworkState::seconds_until(const UploadGrant& grant) const {
  const std::scoped_lock lock(mutex_);
  if (grant.limit != settings_.upload_bytes_per_second) return std::nullopt;
  return std::max(0.0, grant.due - clock_.seconds());
}

}  // namespace lullwork
