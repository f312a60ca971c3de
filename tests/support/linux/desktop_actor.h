// These are the parts of a desktop that fake_desktop can imitate. Each prints a line when it is ready, answers each
// line of its standard input with one line, and ends when that input does.
#pragma once

#include <string>

namespace lullwork {

// Opens a window on DISPLAY, which obeys the lines "full", "normal" and "minimise".
void play_window();

// Listens at WAYLAND_DISPLAY. Any line counts as input from the user.
void play_compositor(bool tells_idleness);

// Runs a D-Bus service. A number sets what the service reports, and the line "inhibitors" lists the locks that it
// holds.
void play_service(const std::string& name);

}  // namespace lullwork
