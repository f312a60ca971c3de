#include "ui/foreground.h"

namespace lullwork {

// The window manager decides this by itself.
void let_running_app_come_to_front() {}

}  // namespace lullwork
