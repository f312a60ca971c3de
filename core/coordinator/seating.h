// Who may work now. A round has only so many useful seats, and each newcomer costs a snapshot, so a seat lasts many
// rounds and the others wait in line. It has no clock and stores nothing: `now` is any count of seconds that grows.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "core/base/hex_id.h"

namespace lullwork {

// A volunteer's key, and its name for the device.
using DeviceKey = std::pair<PublicKey, std::string>;

constexpr int64_t max_seats = 1024;

struct SeatRules {
  int64_t seats = max_seats;
  // After so many, a seat goes to whoever waits.
  int64_t rounds = 64;
};

class Seating {
 public:
  explicit Seating(SeatRules rules) : rules_(rules) {}

  // Zero if the device has a seat, or else its place in line, from 1.
  int64_t ask(const DeviceKey& device, int64_t round, double now);
  void leave(const DeviceKey& device);
  void note_unit(const DeviceKey& device, int64_t unit);
  int64_t last_unit_of(const DeviceKey& device) const;
  // Forgets those who have fallen silent.
  void pass_time(const std::vector<DeviceKey>& at_work, double now);

  double seconds_between_asks(int64_t place) const;

 private:
  struct Seated {
    int64_t since_round = 0;
    double heard = 0;
    int64_t last_unit = 0;
  };
  struct Waiting {
    DeviceKey device;
    // Too high, from when somebody ahead leaves until time passes.
    int64_t place = 0;
    double heard = 0;
  };

  int64_t free_seats() const { return rules_.seats - std::ssize(seated_); }
  bool must_make_way(const Seated& seated, int64_t round);
  int64_t stand_in_line(const DeviceKey& device, double now);

  SeatRules rules_;
  std::map<DeviceKey, Seated> seated_;
  std::list<Waiting> line_;
  std::map<DeviceKey, std::list<Waiting>::iterator> in_line_;
  // When there last was no free seat that somebody waited for.
  double settled_at_ = 0;
  int64_t rotation_round_ = -1;
  int64_t rotations_ = 0;
};

}  // namespace lullwork
