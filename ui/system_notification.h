// Shows one of the desktop's own notifications.
#pragma once

#include <QSystemTrayIcon>

namespace lullwork {

// It does not wait, and does nothing on a desktop that has no notifications. Only Windows needs the tray.
void show_system_notification(QSystemTrayIcon& tray, const QString& title, const QString& text);

}  // namespace lullwork
