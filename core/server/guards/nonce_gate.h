// Lets each stamp through once. It has no clock and stores nothing: `now` is any count of seconds that grows.
#pragma once

#include <set>

#include "core/protocol/signing/nonce.h"

namespace lullwork {

class NonceGate {
 public:
  // A ticket is given out for this long, and is good for as long again. It takes only so many stamps.
  explicit NonceGate(double ticket_seconds = 300, size_t stamps_per_ticket = 1 << 17)
      : ticket_seconds_(ticket_seconds), stamps_per_ticket_(stamps_per_ticket) {}

  // Throws a Refusal that carries the current ticket.
  void pass(const Nonce& stamp, double now);
  const std::string& current_ticket(double now);

 private:
  struct Ticket {
    std::string text = new_stamp_token();
    // Digests of key and nonce.
    std::set<uint64_t> seen;
  };

  void rotate(double now);

  double ticket_seconds_;
  size_t stamps_per_ticket_;
  Ticket current_;
  Ticket previous_;
  double rotated_at_ = 0;
};

}  // namespace lullwork
