#include "ui/system_notification.h"

#include <QDBusConnection>
#include <QDBusMessage>

#include "ui/model/wording.h"

namespace lullwork {

void show_system_notification(QSystemTrayIcon& /*tray*/, const QString& title, const QString& text) {
  const QString service = "org.freedesktop.Notifications";
  QDBusMessage call = QDBusMessage::createMethodCall(service, "/org/freedesktop/Notifications", service, "Notify");
  constexpr uint replaces_none = 0;
  constexpr int usual_lifetime = -1;
  call << "Lullwork" << replaces_none << "weather-clear-night" << without_markup(title) << without_markup(text)
       << QStringList() << QVariantMap{{"suppress-sound", true}} << usual_lifetime;
  QDBusConnection::sessionBus().send(call);
}

}  // namespace lullwork
