#include "tests/support/network/small_proxy.h"

#include <QNetworkProxy>
#include <QTcpServer>
#include <QTcpSocket>

namespace lullwork {

SmallProxy::SmallProxy(uint16_t server_port, std::string login) : server_port_(server_port), login_(std::move(login)) {
  std::future<uint16_t> port = listening_.get_future();
  start();
  address_ = "127.0.0.1:" + std::to_string(port.get());
}

SmallProxy::~SmallProxy() {
  quit();
  wait();
}

std::vector<std::string> SmallProxy::hosts() const {
  const std::scoped_lock lock(mutex_);
  return hosts_;
}

void SmallProxy::run() {
  QTcpServer server;
  server.setProxy(QNetworkProxy::NoProxy);
  server.listen(QHostAddress::LocalHost);
  connect(&server, &QTcpServer::newConnection, &server, [&] {
    QTcpSocket* const client = server.nextPendingConnection();
    connect(client, &QTcpSocket::readyRead, client, [this, client] { greet(client); });
  });
  listening_.set_value(server.serverPort());
  exec();
}

// On loopback, each of these short messages arrives whole.
void SmallProxy::greet(QTcpSocket* client) {
  const QByteArray message = client->readAll();
  if (message.startsWith("CONNECT ")) {
    if (login_.empty() || message.contains("Basic " + QByteArray::fromStdString(login_).toBase64())) {
      open_tunnel(client, message.split(' ').at(1).split(':').at(0), "HTTP/1.1 200 OK\r\n\r\n");
    } else {
      client->write("HTTP/1.1 407 Who is it\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    }
  } else if (message.startsWith(QByteArray::fromHex("05010003"))) {
    open_tunnel(client, message.mid(5, message.at(4)), QByteArray::fromHex("05000001000000000000"));
  } else {
    client->write(QByteArray::fromHex("0500"));
  }
}

void SmallProxy::open_tunnel(QTcpSocket* client, const QByteArray& host, const QByteArray& answer) {
  {
    const std::scoped_lock lock(mutex_);
    hosts_.push_back(host.toStdString());
  }
  auto* const server = new QTcpSocket(client->parent());
  server->setProxy(QNetworkProxy::NoProxy);
  server->connectToHost(QHostAddress::LocalHost, server_port_);
  disconnect(client, &QTcpSocket::readyRead, nullptr, nullptr);
  relay(client, server, bytes_up);
  relay(server, client, bytes_down);
  client->write(answer);
}

void SmallProxy::relay(QTcpSocket* from, QTcpSocket* to, std::atomic<int64_t>& count) {
  connect(from, &QTcpSocket::disconnected, to, &QTcpSocket::disconnectFromHost);
  connect(from, &QTcpSocket::readyRead, to, [this, from, to, &count] {
    if (to->state() == QTcpSocket::ClosingState || to->state() == QTcpSocket::UnconnectedState) return;
    const QByteArray bytes = from->read(std::min<int64_t>(from->bytesAvailable(), bytes_until_drop));
    count += bytes.size();
    to->write(bytes);
    bytes_until_drop -= bytes.size();
    if (bytes_until_drop > 0) return;
    bytes_until_drop = INT64_MAX;
    to->disconnectFromHost();
    from->abort();
  });
}

}  // namespace lullwork
