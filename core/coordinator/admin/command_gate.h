// The CommandGate lets each of the owner's signed commands through once. It needs no clock and stores nothing on disk.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

// Any thread may use a CommandGate.
class CommandGate {
 public:
  // Anybody may know the challenge. Only a command changes it, so strangers cannot keep the owner out by asking for it.
  std::string challenge();
  // A command that comes again under a new challenge, because its answer was lost, gets its first result.
  AdminResult pass(const SignedAdminCommand& signed_command,
                   const std::function<AdminResult(const AdminCommand&)>& execute);

 private:
  std::mutex mutex_;
  std::string challenge_ = random_token();
  // Each recent command's nonce is paired with its result.
  std::deque<std::pair<std::string, AdminResult>> recent_;
};

}  // namespace lullwork
