// This function draws the held-out loss by round for the public page.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Returns HTML with an inline SVG, or nothing until a finite loss has been measured.
std::string loss_chart(const ProjectStatus& status);

}  // namespace lullwork
