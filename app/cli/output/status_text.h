// This function prints a project's status on standard output.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

void print_status(const ProjectStatus& status, bool json);

}  // namespace lullwork
