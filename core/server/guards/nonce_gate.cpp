#include "core/server/guards/nonce_gate.h"

#include <algorithm>
#include <utility>

#include "core/base/binary.h"
#include "core/crypto/sha256.h"
#include "core/protocol/refusal.h"

namespace lullwork {

const std::string& NonceGate::current_ticket(double now) {
  const double age = now - rotated_at_;
  if (age >= 2 * ticket_seconds_) rotate(now);
  if (age >= ticket_seconds_ || current_.seen.size() >= nonces_per_ticket_) rotate(now);
  return current_.text;
}

void NonceGate::admit(const Nonce& nonce, double now) {
  const std::string& current = current_ticket(now);
  Ticket& ticket = nonce.ticket == previous_.text ? previous_ : current_;
  const auto digest = number_at<uint64_t>(from_hex(sha256(nonce.volunteer.hex() + nonce.value).hex()), 0);
  if (nonce.ticket == ticket.text && ticket.seen.size() < nonces_per_ticket_ && ticket.seen.insert(digest).second)
    return;
  Refusal refusal(RefusalCode::stale_nonce,
                  "The request's stamp is missing, old or used. Stamp it anew with this ticket.");
  refusal.ticket = current;
  throw Refusal(refusal);
}

void NonceGate::rotate(double now) {
  previous_ = std::exchange(current_, Ticket());
  // Rotation is lazy, so it is dated to when it was due. Using `now` would lengthen the life of the previous ticket.
  rotated_at_ = now - rotated_at_ < 2 * ticket_seconds_ ? std::min(now, rotated_at_ + ticket_seconds_) : now;
}

}  // namespace lullwork
