// Shows one of the desktop's own notifications, which needs no tray.
#pragma once

#include <QString>

namespace lullwork {

// It does not wait, and does nothing on a desktop that has no notifications.
void show_system_notification(const QString& title, const QString& text);

}  // namespace lullwork
