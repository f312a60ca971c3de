// A reverse proxy on loopback that ends TLS, and that a test can make answer in the place of the server behind it.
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
  // With the query.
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
  // It runs on the proxy's thread, before the body is read. Nothing passes the request on.
  using Rule = std::function<std::optional<ProxyPage>(const ProxiedRequest& request)>;

  // `behind` is "https://127.0.0.1:PORT".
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
