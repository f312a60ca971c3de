// The files that a volunteer takes out of Lullwork to show to others.
#pragma once

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// UTF-8 with a byte order mark, oldest first. No cell can become a formula in a spreadsheet.
void export_history_csv(const History& history, const HistoryFilter& filter, const Path& file);

// The PC, the settings, the latest units and the log, without keys, invites or passwords.
std::string diagnostics(const VolunteerView& view, const Path& home);

}  // namespace lullwork
