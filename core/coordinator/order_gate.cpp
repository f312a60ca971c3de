#include "core/coordinator/order_gate.h"

#include "core/protocol/refusal.h"

namespace lullwork {
namespace {
constexpr size_t remembered_orders = 32;
}

std::string OrderGate::challenge() {
  const std::scoped_lock lock(mutex_);
  return challenge_;
}

OrderOutcome OrderGate::pass(const SignedOrder& order, const std::function<OrderOutcome(const Order&)>& obey) {
  const std::scoped_lock lock(mutex_);
  if (order.challenge != challenge_)
    throw Refusal(refused::stale_challenge, "The order's challenge has been used. Ask for a new one.");
  challenge_ = random_token();
  for (const auto& [nonce, outcome] : recent_) {
    if (nonce == order.nonce) return outcome;
  }
  recent_.emplace_back(order.nonce, obey(order.order));
  if (recent_.size() > remembered_orders) recent_.pop_front();
  return recent_.back().second;
}

}  // namespace lullwork
