// Lets each of the owner's signed orders through once, with no clock and nothing stored.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

// Any thread may call it.
class OrderGate {
 public:
  // Anybody may know it. Only an order changes it, so strangers cannot keep the owner out by asking.
  std::string challenge();
  // An order that comes again under a new challenge, because its answer was lost, gets its first outcome.
  OrderOutcome pass(const SignedOrder& order, const std::function<OrderOutcome(const Order&)>& obey);

 private:
  std::mutex mutex_;
  std::string challenge_ = random_token();
  // By nonce.
  std::deque<std::pair<std::string, OrderOutcome>> recent_;
};

}  // namespace lullwork
