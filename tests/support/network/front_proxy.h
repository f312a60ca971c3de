// A FrontProxy is a reverse proxy on loopback that terminates TLS. A test can make it answer in place of the server.
#pragma once

#include <QThread>
#include <functional>
#include <future>
#include <optional>

#include "core/http/server_certificates.h"

class QTcpSocket;

namespace lullwork {

struct ProxiedRequest {
  std::string method;
  // The target includes the query.
  std::string target;
  std::string user_agent;
  int64_t body_bytes = 0;
};

struct ProxyPage {
  int status = 200;
  std::string body = "<!doctype html><title>Just a moment</title>";
  std::string content_type = "text/html";
};

class FrontProxy : private QThread {
 public:
  // The rule runs on the proxy's thread, before the body is read. If it returns nothing, the request is forwarded.
  using Rule = std::function<std::optional<ProxyPage>(const ProxiedRequest& request)>;

  // `behind` is the server's origin, in the form "https://127.0.0.1:PORT".
  FrontProxy(CertificateFiles certificate, const std::string& behind, Rule rule);
  ~FrontProxy() override;

  const std::string& origin() const { return origin_; }

 private:
  void run() override;
  void take_request(QTcpSocket* client);
  void pass_on(QTcpSocket* client, const QByteArray& start) const;

  CertificateFiles certificate_;
  uint16_t port_behind_;
  Rule rule_;
  std::promise<uint16_t> listening_;
  std::string origin_;
};

}  // namespace lullwork
