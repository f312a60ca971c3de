// The held-out loss by round, as inline SVG.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Empty until a finite loss has been measured.
std::string loss_chart(const ProjectStatus& status);

}  // namespace lullwork
