// Carries out the commands with which an owner administers a project.
#pragma once

#include "core/coordinator/project_transaction.h"
#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

// Throws a Refusal if the command cannot be carried out. The caller commits the transaction.
AdminResult execute_admin_command(ProjectTransaction& transaction, const AdminCommand& command);

}  // namespace lullwork
