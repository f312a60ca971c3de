// These are the parts of a desktop that fake_desktop can imitate. Each prints a line when it is ready, answers each
// line of its standard input with one line, and ends when that input does.
#pragma once

#include <string>

namespace lullwork {

// Opens a window on DISPLAY, which obeys the lines "full", "normal" and "minimise".
void run_fake_window();

// Listens at WAYLAND_DISPLAY. Any line counts as input from the user.
void run_fake_compositor(bool reports_idleness);

// Runs a D-Bus service. A number sets what the service reports, and the line "inhibitors" lists the locks that it
// holds.
void run_fake_service(const std::string& name);

}  // namespace lullwork
