// These functions write the reports that a volunteer takes out of Lullwork to show to others.
#pragma once

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// The file is UTF-8 with a byte order mark, and the oldest unit comes first. No cell can become a formula in a
// spreadsheet.
void export_history_csv(const History& history, const HistoryFilter& filter, const Path& file);

// Describes the PC, the settings, the latest units and the log. It leaves out keys, invites and passwords.
std::string diagnostics(const VolunteerView& view, const Path& home);

}  // namespace lullwork
