// A SmallProxy is a real proxy on loopback that speaks HTTP CONNECT and SOCKS5. It connects every tunnel to one local
// port, whichever host the client asks for.
#pragma once

#include <QThread>
#include <atomic>
#include <future>
#include <mutex>

class QTcpSocket;

namespace lullwork {

class SmallProxy : private QThread {
 public:
  // If a login is given, as "user:password", CONNECT requires it.
  explicit SmallProxy(uint16_t server_port, std::string login = "");
  ~SmallProxy() override;

  // The address has the form "127.0.0.1:PORT".
  const std::string& address() const { return address_; }
  // Returns the host that each tunnel so far has asked for.
  std::vector<std::string> hosts() const;

  // These count the bytes that have passed through all tunnels.
  std::atomic<int64_t> bytes_up = 0;
  std::atomic<int64_t> bytes_down = 0;
  // The connection drops once, after this many more bytes have passed.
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
