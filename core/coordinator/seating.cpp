#include "core/coordinator/seating.h"

namespace lullwork {
namespace {

constexpr double front_ask_seconds = 10;
constexpr double back_ask_seconds = 60;
// Longer than a volunteer's longest wait between tries.
constexpr double seat_silence_seconds = 70;
constexpr double line_silence_seconds = 2.5 * back_ask_seconds;
// A free seat waits this long for the head of the line, and then goes to whoever asks.
constexpr double vacancy_seconds = 1.5 * front_ask_seconds;
// Those behind it have no place of their own.
constexpr size_t longest_line = 50'000;

}  // namespace

int64_t Seating::ask(const DeviceKey& device, int64_t round, double now) {
  if (free_seats() == 0 || line_.empty()) settled_at_ = now;
  if (const auto seat = seated_.find(device); seat != seated_.end()) {
    seat->second.heard = now;
    if (!must_make_way(seat->second, round)) return 0;
    seated_.erase(seat);
  }
  const int64_t place = stand_in_line(device, now);
  if (place > free_seats() && now - settled_at_ <= vacancy_seconds) return place;
  leave(device);
  seated_[device] = {round, now};
  return 0;
}

// Only a few in each round, also when all sat down together.
bool Seating::must_make_way(const Seated& seated, int64_t round) {
  if (line_.empty() || free_seats() > 0 || round - seated.since_round < rules_.rounds) return false;
  if (round != rotation_round_) rotations_ = 0;
  rotation_round_ = round;
  if (rotations_ * rules_.rounds >= rules_.seats) return false;
  ++rotations_;
  return true;
}

int64_t Seating::stand_in_line(const DeviceKey& device, double now) {
  if (const auto known = in_line_.find(device); known != in_line_.end()) {
    known->second->heard = now;
    return known->second->place;
  }
  const int64_t place = std::ssize(line_) + 1;
  if (line_.size() < longest_line) in_line_[device] = line_.insert(line_.end(), {device, place, now});
  return place;
}

void Seating::leave(const DeviceKey& device) {
  seated_.erase(device);
  if (const auto known = in_line_.extract(device)) line_.erase(known.mapped());
}

void Seating::note_unit(const DeviceKey& device, int64_t unit) {
  if (const auto seat = seated_.find(device); seat != seated_.end()) seat->second.last_unit = unit;
}

int64_t Seating::last_unit_of(const DeviceKey& device) const {
  const auto seat = seated_.find(device);
  return seat == seated_.end() ? 0 : seat->second.last_unit;
}

void Seating::pass_time(const std::vector<DeviceKey>& at_work, double now) {
  if (free_seats() == 0 || line_.empty()) settled_at_ = now;
  for (const DeviceKey& device : at_work) {
    if (const auto seat = seated_.find(device); seat != seated_.end()) seat->second.heard = now;
  }
  std::erase_if(seated_, [&](const auto& seat) { return now - seat.second.heard > seat_silence_seconds; });
  int64_t place = 0;
  for (auto waiting = line_.begin(); waiting != line_.end();) {
    if (now - waiting->heard > line_silence_seconds) {
      in_line_.erase(waiting->device);
      waiting = line_.erase(waiting);
    } else {
      (waiting++)->place = ++place;
    }
  }
}

double Seating::seconds_between_asks(int64_t place) const {
  return place <= rules_.seats ? front_ask_seconds : back_ask_seconds;
}

}  // namespace lullwork
