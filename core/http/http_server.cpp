#include "core/http/http_server.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "core/base/process/this_process.h"
#include "core/http/http_connection.h"
#include "core/http/http_error.h"
#include "core/http/server_certificates.h"

namespace lullwork {
namespace {

namespace asio = boost::asio;
using asio::awaitable;
using asio::ip::tcp;

// On POSIX, SO_REUSEADDR only lets a restarted server have its port at once. On Windows it would let two servers share
// a port.
#ifdef _WIN32
constexpr bool reuse_is_safe = false;
#else
constexpr bool reuse_is_safe = true;
#endif

}  // namespace

void HttpResponse::set_retry_after(int64_t seconds) {
  if (seconds > 0) headers.emplace_back("Retry-After", std::to_string(seconds));
}

HttpResponse plain_error_response(const Error& error) {
  HttpResponse response{.status = 503, .body = error.what(), .content_type = "text/plain; charset=utf-8"};
  if (const auto* const http_error = dynamic_cast<const HttpError*>(&error)) {
    response.status = static_cast<int>(http_error->status());
    response.set_retry_after(http_error->retry_after_seconds());
  }
  return response;
}

struct HttpServer::Parts {
  awaitable<void> accept_forever() {
    acceptor.non_blocking(true);
    while (true) {
      boost::system::error_code error = asio::error::no_descriptors;
      tcp::socket socket = context.connections.is_full() ? tcp::socket(io) : acceptor.accept(error);
      if (error == asio::error::would_block) {
        context.load.note_backlog(false);
        // Asio cannot wait for a listening socket to become readable on Windows, so it accepts the next connection.
        co_await acceptor.async_accept(socket, asio::redirect_error(error));
      }
      // A client that gave up while it was being accepted is no sign of a shortage.
      if (error == asio::error::connection_aborted) continue;
      if (error) {
        co_await make_room();
        continue;
      }
      context.load.note_backlog(true);
      asio::co_spawn(io, serve_connection(std::move(socket), context, certificates ? &tls : nullptr), asio::detached);
      co_await asio::post(io);
    }
  }

  // Runs when the table is full, or when the system allows no more open files.
  awaitable<void> make_room() {
    if (context.connections.shed_one()) {
      co_await asio::post(io);
      co_return;
    }
    context.load.note_backlog(true);
    // Some connections will end soon, or grow old enough to be shed.
    asio::steady_timer pause(io, std::chrono::milliseconds(100));
    co_await pause.async_wait();
  }

  // The context is declared before `io`, whose destructor ends the connections that use it.
  HttpServerContext context;
  std::shared_ptr<ServerCertificates> certificates;
  asio::ssl::context tls{asio::ssl::context::tlsv13_server};
  asio::io_context io{1};
  tcp::acceptor acceptor{io};
  uint16_t port = 0;
  std::thread thread;
};

HttpServer::HttpServer(const std::string& host, uint16_t port, std::shared_ptr<ServerCertificates> certificates,
                       HttpHandlers handlers)
    : parts_(std::make_unique<Parts>()) {
  allow_many_open_files();
  parts_->context.handlers = std::move(handlers);
  parts_->certificates = std::move(certificates);
  if (parts_->certificates) parts_->certificates->attach_to(parts_->tls.native_handle());
  // Without resumption, every connection shows the certificate whose key the client pins.
  SSL_CTX_set_num_tickets(parts_->tls.native_handle(), 0);
  try {
    const tcp::endpoint endpoint =
        *tcp::resolver(parts_->io).resolve(host, std::to_string(port), tcp::resolver::passive).begin();
    if (!parts_->certificates && !endpoint.address().is_loopback()) {
      fail<UsageError>("Plain HTTP is for a proxy on this PC, so it cannot listen on {}. Listen on 127.0.0.1.", host);
    }
    parts_->acceptor = tcp::acceptor(parts_->io, endpoint, reuse_is_safe);
  } catch (const boost::system::system_error& error) {
    fail("Cannot listen on {}:{}: {}. Choose another address with --listen.", host, port, error.code().message());
  }
  parts_->port = parts_->acceptor.local_endpoint().port();
  asio::co_spawn(parts_->io, parts_->accept_forever(), asio::detached);
  parts_->thread = std::thread([this] { parts_->io.run(); });
}

HttpServer::~HttpServer() { stop(); }

uint16_t HttpServer::port() const { return parts_->port; }

void HttpServer::stop() {
  parts_->io.stop();
  if (parts_->thread.joinable()) parts_->thread.join();
  parts_->context.quick_pool.join();
  parts_->context.slow_pool.join();
}

}  // namespace lullwork
