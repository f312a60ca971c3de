// The parts that desktop_actor can play. Each prints a line when it is ready, answers each line of its standard input
// with one, and ends when that input does.
#pragma once

#include <string>

namespace lullwork {

// On DISPLAY. It obeys "full", "normal" and "minimise".
void play_window();

// At WAYLAND_DISPLAY. Any line counts as input.
void play_compositor(bool tells_idleness);

// A number sets what the service reports, and "inhibitors" lists the locks that it holds.
void play_service(const std::string& name);

}  // namespace lullwork
