// A RemoteAdmin signs an owner's commands and sends them to the project's server.
#pragma once

#include "core/net/transport.h"
#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

class RemoteAdmin {
 public:
  RemoteAdmin(std::string origin, SigningKey key, const TransportFactory& make_transport);

  // The project has signed the returned result in answer to this very command.
  AdminResult send(const AdminCommand& command);

 private:
  std::string request(std::string_view route, std::string json);

  std::string origin_;
  SigningKey key_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace lullwork
