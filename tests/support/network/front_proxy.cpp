#include "tests/support/network/front_proxy.h"

#include <QNetworkProxy>
#include <QSslKey>
#include <QSslServer>

#include "core/base/text/text.h"
#include "core/net/url.h"

namespace lullwork {
namespace {

QByteArray header_in(const QByteArray& head, const QByteArray& lower_case_name) {
  for (const QByteArray& line : head.split('\n')) {
    if (line.toLower().startsWith(lower_case_name + ':')) return line.mid(lower_case_name.size() + 1).trimmed();
  }
  return {};
}

}  // namespace

FrontProxy::FrontProxy(CertificateFiles certificate, const std::string& behind, Rule rule)
    : certificate_(std::move(certificate)), port_behind_(Url(behind).port().value_or(0)), rule_(std::move(rule)) {
  std::future<uint16_t> port = listening_.get_future();
  start();
  origin_ = "https://127.0.0.1:" + std::to_string(port.get());
}

FrontProxy::~FrontProxy() {
  quit();
  wait();
}

void FrontProxy::run() {
  QSslConfiguration tls = QSslConfiguration::defaultConfiguration();
  tls.setLocalCertificate(QSslCertificate(QByteArray::fromStdString(read_file(certificate_.chain))));
  tls.setPrivateKey(QSslKey(QByteArray::fromStdString(read_file(certificate_.key)), QSsl::Rsa));
  tls.setPeerVerifyMode(QSslSocket::VerifyNone);
  QSslServer server;
  server.setProxy(QNetworkProxy::NoProxy);
  server.setSslConfiguration(tls);
  server.listen(QHostAddress::LocalHost);
  connect(&server, &QTcpServer::pendingConnectionAvailable, &server, [&] {
    QTcpSocket* const client = server.nextPendingConnection();
    connect(client, &QTcpSocket::disconnected, client, &QObject::deleteLater);
    connect(client, &QTcpSocket::readyRead, client, [this, client] { take_request(client); });
    take_request(client);
  });
  listening_.set_value(server.serverPort());
  exec();
}

// A connection carries one request, so that the rule sees them all.
void FrontProxy::take_request(QTcpSocket* client) {
  const qsizetype end = client->peek(client->bytesAvailable()).indexOf("\r\n\r\n");
  if (end < 0) return;
  disconnect(client, &QTcpSocket::readyRead, client, nullptr);
  const QByteArray head = client->read(end + 2);
  const QList<QByteArray> words = head.split(' ');
  const std::optional<ProxyPage> page =
      rule_({words.at(0).toStdString(), words.at(1).toStdString(), header_in(head, "user-agent").toStdString(),
             header_in(head, "content-length").toLongLong()});
  if (!page) return pass_on(client, head + "Connection: close\r\n");
  client->write(QByteArray::fromStdString(
      formatted("HTTP/1.1 {} From the proxy\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                page->status, page->content_type, page->body.size(), page->body)));
}

void FrontProxy::pass_on(QTcpSocket* client, const QByteArray& start) const {
  auto* const server = new QSslSocket(client);
  server->setProxy(QNetworkProxy::NoProxy);
  server->setPeerVerifyMode(QSslSocket::VerifyNone);
  server->connectToHostEncrypted("127.0.0.1", port_behind_);
  server->write(start + client->readAll());
  connect(client, &QTcpSocket::readyRead, server, [client, server] { server->write(client->readAll()); });
  connect(server, &QTcpSocket::readyRead, client, [client, server] { client->write(server->readAll()); });
  connect(server, &QTcpSocket::disconnected, client, &QTcpSocket::disconnectFromHost);
}

}  // namespace lullwork
