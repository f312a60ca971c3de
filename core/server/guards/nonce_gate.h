// A NonceGate admits each nonce once, so that no request can be replayed. It writes nothing to disk and has no clock:
// `now` is any count of seconds that grows.
#pragma once

#include <set>

#include "core/protocol/signing/nonce.h"

namespace lullwork {

class NonceGate {
 public:
  // A ticket is handed out for `ticket_seconds`, and stays valid for as long again. It is replaced early once it has
  // been used with `nonces_per_ticket` nonces, which bounds the gate's memory.
  explicit NonceGate(double ticket_seconds = 300, size_t nonces_per_ticket = 1 << 17)
      : ticket_seconds_(ticket_seconds), nonces_per_ticket_(nonces_per_ticket) {}

  // Throws a Refusal that carries the current ticket if the nonce is missing, too old or already used.
  void admit(const Nonce& nonce, double now);
  const std::string& current_ticket(double now);

 private:
  struct Ticket {
    std::string text = new_nonce_token();
    // This holds a digest of the volunteer's key and the nonce's value for each request that was admitted.
    std::set<uint64_t> seen;
  };

  void rotate(double now);

  double ticket_seconds_;
  size_t nonces_per_ticket_;
  Ticket current_;
  Ticket previous_;
  double rotated_at_ = 0;
};

}  // namespace lullwork
