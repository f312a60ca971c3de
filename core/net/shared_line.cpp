#include "core/net/shared_line.h"

#include <algorithm>

namespace lullwork {
namespace {

// Short turns also keep the router's queue short, and so the PC's other traffic quick.
constexpr int64_t turns_per_second = 20;
// An upload that woke late may make up this much.
constexpr double catch_up_seconds = 0.05;

}  // namespace

void SharedLine::configure(const LinkSettings& settings) {
  const std::scoped_lock lock(mutex_);
  if (settings.upload_bytes_per_second != settings_.upload_bytes_per_second) booked_until_ = clock_.seconds();
  settings_ = settings;
}

std::string SharedLine::proxy() const {
  const std::scoped_lock lock(mutex_);
  return settings_.proxy;
}

UploadTurn SharedLine::take_turn(int64_t wanted_bytes) {
  const std::scoped_lock lock(mutex_);
  const int64_t limit = settings_.upload_bytes_per_second;
  if (limit <= 0) return {.bytes = wanted_bytes, .limit = limit};
  const int64_t bytes = std::min(wanted_bytes, std::max<int64_t>(1, limit / turns_per_second));
  booked_until_ = std::max(booked_until_, clock_.seconds() - catch_up_seconds) +
                  (static_cast<double>(bytes) / static_cast<double>(limit));
  return {bytes, booked_until_, limit};
}

std::optional<double> SharedLine::seconds_until(const UploadTurn& turn) const {
  const std::scoped_lock lock(mutex_);
  if (turn.limit != settings_.upload_bytes_per_second) return std::nullopt;
  return std::max(0.0, turn.due - clock_.seconds());
}

}  // namespace lullwork
