// A real proxy on loopback that speaks HTTP CONNECT and SOCKS5. Whatever name is asked for, it leads to one local port.
#pragma once

#include <QThread>
#include <atomic>
#include <future>
#include <mutex>

class QTcpSocket;

namespace lullwork {

class SmallProxy : private QThread {
 public:
  // With a login, "user:password", CONNECT demands it.
  explicit SmallProxy(uint16_t server_port, std::string login = "");
  ~SmallProxy() override;

  // "127.0.0.1:port"
  const std::string& address() const { return address_; }
  // The host of each tunnel so far.
  std::vector<std::string> hosts() const;

  // Through the tunnels.
  std::atomic<int64_t> bytes_up = 0;
  std::atomic<int64_t> bytes_down = 0;
  // The line drops once, when this many more bytes have passed.
  std::atomic<int64_t> bytes_until_drop = INT64_MAX;

 private:
  void run() override;
  void greet(QTcpSocket* client);
  void open_tunnel(QTcpSocket* client, const QByteArray& host, const QByteArray& answer);
  void relay(QTcpSocket* from, QTcpSocket* to, std::atomic<int64_t>& count);

  uint16_t server_port_;
  std::string login_;
  std::promise<uint16_t> listening_;
  std::string address_;
  mutable std::mutex mutex_;
  std::vector<std::string> hosts_;
};

}  // namespace lullwork
