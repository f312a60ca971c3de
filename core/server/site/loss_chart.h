// These functions draw the held-out loss or accuracy by round for the public page.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Returns HTML with an inline SVG, or nothing until a finite loss has been measured.
std::string loss_chart(const ProjectStatus& status);
// Does the same for the accuracy.
std::string accuracy_chart(const RolloutStatus& status, int64_t rounds);

}  // namespace lullwork
