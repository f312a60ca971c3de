#include "ui/foreground.h"

#include <windows.h>

namespace lullwork {

// Without this, Windows would only flash the app's button in the taskbar.
void let_running_app_come_to_front() { ::AllowSetForegroundWindow(ASFW_ANY); }

}  // namespace lullwork
