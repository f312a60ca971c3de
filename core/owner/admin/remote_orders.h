// Carries an owner's orders to a project's server.
#pragma once

#include "core/net/transport.h"
#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

class RemoteOrders {
 public:
  RemoteOrders(std::string origin, SigningKey key, const TransportFactory& make_transport);

  // Whatever it returns, the project has signed in answer to this very order.
  OrderOutcome send(const Order& order);

 private:
  std::string call(std::string_view route, std::string json);

  std::string origin_;
  SigningKey key_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace lullwork
