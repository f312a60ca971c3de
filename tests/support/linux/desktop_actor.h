// The parts that desktop_actor can play. Each prints a line when it is ready, answers each line of its standard input
// with one, and ends when that input does.
#pragma once

#include <string>

namespace lullwork {

// On DISPLAY. It obeys "full", "normal" and "minimise".
void play_window();

// A number sets what the service reports, and "inhibitors" lists the locks that it holds.
void play_service(const std::string& name);

}  // namespace lullwork
