#include "ui/system_notification.h"

namespace lullwork {

void show_system_notification(QSystemTrayIcon& tray, const QString& title, const QString& text) {
  tray.showMessage(title, text, tray.icon());
}

}  // namespace lullwork
