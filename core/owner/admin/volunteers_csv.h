// This function writes a project's volunteers to a CSV file.
#pragma once

#include <vector>

#include "core/base/files/files.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

// A spreadsheet reads each name as text, never as a formula. The only file that this replaces is an earlier list of
// volunteers.
void write_volunteers_csv(const std::vector<VolunteerRecord>& volunteers, const Path& file);

}  // namespace lullwork
