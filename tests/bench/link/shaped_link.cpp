#include "tests/bench/link/shaped_link.h"

#include <QNetworkProxy>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTimer>
#include <deque>
#include <list>

#include "core/base/clock.h"

namespace lullwork {
namespace {

constexpr int tick_milliseconds = 4;
constexpr int64_t packet_bytes = 16'384;
// The queue holds this many seconds of data. It must outlast a late tick, or the link would run below its bandwidth.
constexpr double queue_seconds = 0.1;

class Direction {
 public:
  Direction(QTcpSocket& from, QTcpSocket& to, double speed, double delay, double opens, std::atomic<int64_t>& count)
      : from_(from), to_(to), speed_(speed), delay_(delay), free_at_(opens), count_(count) {
    from.setReadBufferSize(1 << 20);
    from.setSocketOption(QAbstractSocket::LowDelayOption, 1);
  }

  void move(double now) {
    while (free_at_ < now + queue_seconds && from_.bytesAvailable() > 0 && to_.bytesToWrite() < (1 << 20)) {
      const QByteArray bytes = from_.read(packet_bytes);
      free_at_ = std::max(free_at_, now) + (static_cast<double>(bytes.size()) / speed_);
      under_way_.emplace_back(free_at_ + delay_, bytes);
    }
    for (; !under_way_.empty() && under_way_.front().first <= now; under_way_.pop_front())
      count_ += std::max<int64_t>(0, to_.write(under_way_.front().second));
  }

  bool has_ended() const {
    return from_.state() == QAbstractSocket::UnconnectedState && from_.bytesAvailable() == 0 && under_way_.empty() &&
           to_.bytesToWrite() == 0;
  }

 private:
  QTcpSocket& from_;
  QTcpSocket& to_;
  double speed_;
  double delay_;
  double free_at_;
  std::atomic<int64_t>& count_;
  // Each packet is kept with its time of arrival.
  std::deque<std::pair<double, QByteArray>> under_way_;
};

struct Connection {
  std::unique_ptr<QTcpSocket> client;
  std::unique_ptr<QTcpSocket> server;
  Direction up;
  Direction down;
};

}  // namespace

ShapedLink::ShapedLink(uint16_t server_port, LinkShape shape) : server_port_(server_port), shape_(shape) {
  std::future<uint16_t> port = listening_.get_future();
  start();
  port_ = port.get();
}

ShapedLink::~ShapedLink() {
  quit();
  wait();
}

void ShapedLink::run() {
  const Stopwatch clock;
  QTcpServer listener;
  std::list<Connection> connections;
  listener.setProxy(QNetworkProxy::NoProxy);
  listener.listen(QHostAddress::LocalHost);
  connect(&listener, &QTcpServer::newConnection, &listener, [&] {
    std::unique_ptr<QTcpSocket> client(listener.nextPendingConnection());
    auto server = std::make_unique<QTcpSocket>();
    server->setProxy(QNetworkProxy::NoProxy);
    server->connectToHost(QHostAddress::LocalHost, server_port_);
    server->waitForConnected(1000);
    // TCP's handshake takes a round trip.
    const double opens = clock.seconds() + shape_.round_trip_seconds;
    const Direction up(*client, *server, shape_.up, shape_.round_trip_seconds / 2, opens, bytes_up);
    const Direction down(*server, *client, shape_.down, shape_.round_trip_seconds / 2, opens, bytes_down);
    connections.push_back({std::move(client), std::move(server), up, down});
  });
  QTimer ticker;
  ticker.setTimerType(Qt::PreciseTimer);
  connect(&ticker, &QTimer::timeout, &ticker, [&] {
    for (Connection& connection : connections) {
      connection.up.move(clock.seconds());
      connection.down.move(clock.seconds());
    }
    connections.remove_if([](const Connection& one) { return one.up.has_ended() || one.down.has_ended(); });
  });
  ticker.start(tick_milliseconds);
  listening_.set_value(listener.serverPort());
  exec();
}

}  // namespace lullwork
