// This function writes a project's metrics in Prometheus's text format.
#pragma once

#include "core/protocol/messages/admin_values.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// No series is about one volunteer, so the number of series does not grow with the crowd.
std::string render_metrics(const ProjectStatus& status, const std::vector<VolunteerRecord>& volunteers);

}  // namespace lullwork
