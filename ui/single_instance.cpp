#include "ui/single_instance.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QDeadlineTimer>
#include <QDir>
#include <QLocalSocket>
#include <QOperatingSystemVersion>
#include <QStandardPaths>

#include "ui/foreground.h"

namespace lullwork {
namespace {

constexpr int timeout_ms = 20'000;

// A socket's path must be short, so the socket cannot lie in the home itself.
QString address_of(const Path& home) {
  std::error_code unreadable;
  const Path real = std::filesystem::weakly_canonical(home / "app", unreadable);
  const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString((unreadable ? home : real).string()),
                                                   QCryptographicHash::Sha256);
  // On Windows, Qt's runtime folder is the user's own top folder, where a lock file does not belong.
  const bool on_windows = QOperatingSystemVersion::currentType() == QOperatingSystemVersion::Windows;
  const QString folder = on_windows ? QString() : QStandardPaths::writableLocation(QStandardPaths::RuntimeLocation);
  return (folder.isEmpty() ? QDir::tempPath() : folder) + "/lullwork-" + QString::fromLatin1(hash.toHex().left(16));
}

}  // namespace

SingleInstance::SingleInstance(const Path& home) : address_(address_of(home)), lock_(address_ + ".lock") {
  // The lock becomes stale when its process has ended, and never through age.
  lock_.setStaleLockTime(0);
  server_.setSocketOptions(QLocalServer::UserAccessOption);
  connect(&server_, &QLocalServer::newConnection, this, &SingleInstance::receive);
}

bool SingleInstance::forward_to_running_app(const LaunchRequest& launch) {
  const QDeadlineTimer deadline(timeout_ms);
  for (int wait_ms = 0; !lock_.tryLock(wait_ms); wait_ms = 100) {
    // The home's own lock still keeps a second volunteer out, and the window then reports that.
    if (lock_.error() != QLockFile::LockFailedError || deadline.hasExpired()) return false;
    if (send(launch)) return true;
  }
  QLocalServer::removeServer(address_);
  if (!server_.listen(address_))
    qWarning("A second launch will not find this window: %s", qPrintable(server_.errorString()));
  return false;
}

bool SingleInstance::send(const LaunchRequest& launch) const {
  QLocalSocket socket;
  socket.connectToServer(address_);
  if (!socket.waitForConnected(timeout_ms)) return false;
  let_running_app_come_to_front();
  QDataStream stream(&socket);
  stream << launch.link << launch.start << launch.hidden;
  return socket.waitForReadyRead(timeout_ms);
}

void SingleInstance::receive() {
  while (QLocalSocket* const socket = server_.nextPendingConnection()) {
    connect(socket, &QLocalSocket::disconnected, socket, &QObject::deleteLater);
    connect(socket, &QLocalSocket::readyRead, this, [this, socket] {
      LaunchRequest launch;
      QDataStream stream(socket);
      stream.startTransaction();
      stream >> launch.link >> launch.start >> launch.hidden;
      if (!stream.commitTransaction() || !server_.isListening()) return;
      socket->write("taken");
      socket->flush();
      emit launched(launch);
    });
  }
}

}  // namespace lullwork
