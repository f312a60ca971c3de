#include "core/coordinator/admin/command_gate.h"

#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

constexpr size_t remembered_commands = 32;

}  // namespace

std::string CommandGate::challenge() {
  const std::scoped_lock lock(mutex_);
  return challenge_;
}

AdminResult CommandGate::pass(const SignedAdminCommand& signed_command,
                              const std::function<AdminResult(const AdminCommand&)>& execute) {
  const std::scoped_lock lock(mutex_);
  if (signed_command.challenge != challenge_)
    throw Refusal(RefusalCode::stale_challenge, "The order's challenge has been used. Ask for a new one.");
  challenge_ = random_token();
  for (const auto& [nonce, result] : recent_) {
    if (nonce == signed_command.nonce) return result;
  }
  recent_.emplace_back(signed_command.nonce, execute(signed_command.command));
  if (recent_.size() > remembered_commands) recent_.pop_front();
  return recent_.back().second;
}

}  // namespace lullwork
