// Shows a notification through the desktop's own service.
#pragma once

#include <QSystemTrayIcon>

namespace lullwork {

// The call does not block, and does nothing on a desktop without notifications. Only Windows needs the tray icon.
void show_system_notification(QSystemTrayIcon& tray, const QString& title, const QString& text);

}  // namespace lullwork
