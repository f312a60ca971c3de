#include "core/coordinator/http_server.h"

#include <atomic>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <thread>

#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::ip::tcp;

constexpr std::chrono::seconds patience{60};
constexpr uint64_t max_message_bytes = 64 << 10;
constexpr size_t handler_threads = 4;

// Apart from `gone`, its fields belong to the thread that moves bytes.
class PendingReply : public Reply, public std::enable_shared_from_this<PendingReply> {
 public:
  explicit PendingReply(tcp::socket& waiting) : socket(&waiting), executor(waiting.get_executor()) {}

  void send(HttpResponse sent) override {
    asio::post(executor, [self = shared_from_this(), moved = std::move(sent)]() mutable {
      self->response = std::move(moved);
      beast::error_code ignored;
      if (!self->gone) std::ignore = self->socket->cancel(ignored);
    });
  }
  bool client_is_gone() const override { return gone; }

  tcp::socket* socket;
  asio::any_io_executor executor;
  std::optional<HttpResponse> response;
  std::atomic<bool> gone = false;
};

class Connection {
 public:
  Connection(tcp::socket socket, asio::ssl::context& tls, const HttpHandlers& handlers, asio::thread_pool& pool)
      : stream_(std::move(socket), tls), handlers_(handlers), pool_(pool) {
    buffer_.reserve(16 << 10);
  }

  awaitable<void> serve() {
    // Each exchange is a few small writes, which must not wait for each other's acknowledgement.
    socket().set_option(tcp::no_delay(true));
    socket().non_blocking(true);
    wire().expires_after(patience);
    co_await stream_.async_handshake(asio::ssl::stream_base::server);
    std::optional<Refusal> refusal;
    try {
      while (co_await serve_one()) {
      }
    } catch (const Error& error) {
      refusal = refusal_for(error, refused::unavailable);
    }
    if (refusal) co_await refuse_and_hang_up(*refusal);
  }

 private:
  using HeaderParser = http::request_parser<http::empty_body>;

  beast::tcp_stream& wire() { return stream_.next_layer(); }
  tcp::socket& socket() { return wire().socket(); }

  // Returns whether the connection stays open.
  awaitable<bool> serve_one() {
    HeaderParser header;
    header.body_limit(UINT64_MAX);
    wire().expires_after(patience);
    co_await http::async_read_header(stream_, buffer_, header);
    const bool keep_alive = header.keep_alive();
    const std::string_view target = header.get().target();
    HttpRequest request{std::string(header.get().method_string()), std::string(target.substr(0, target.find('?')))};
    if (header.chunked()) throw Refusal(refused::malformed, "A request's body needs a Content-Length.");
    if (request.method == "PUT") {
      request.uploaded_bytes = co_await read_upload(std::move(header), request.path);
    } else {
      request.body = co_await read_message(std::move(header));
    }
    const std::optional<HttpResponse> response = co_await handled(std::move(request));
    if (!response) co_return false;
    co_await write_response(*response, keep_alive);
    co_return keep_alive;
  }

  awaitable<std::string> read_message(HeaderParser&& header) {
    if (header.content_length().value_or(0) > max_message_bytes) {
      throw Refusal(refused::oversized, formatted("A message may have {} bytes at most.", max_message_bytes));
    }
    http::request_parser<http::string_body> parser(std::move(header));
    if (!parser.is_done()) co_await http::async_read(stream_, buffer_, parser);
    co_return std::move(parser.get().body());
  }

  awaitable<int64_t> read_upload(HeaderParser&& header, const std::string& path) {
    const std::optional<UploadSlot> slot = handlers_.upload_slot(path);
    if (!slot)
      throw Refusal(refused::not_found, "No upload is expected there. Send the result again for a new address.");
    const uint64_t length = header.content_length().value_or(0);
    if (std::cmp_not_equal(length, slot->bytes)) {
      throw Refusal(std::cmp_greater(length, slot->bytes) ? refused::oversized : refused::misshapen,
                    formatted("The upload has {} bytes, and its result announced {}.", length, slot->bytes));
    }
    const ScratchFolder scratch(slot->file.parent_path());
    const Path partial = scratch.path() / "upload";
    http::request_parser<http::file_body> parser(std::move(header));
    beast::error_code error;
    parser.get().body().open(partial.string().c_str(), beast::file_mode::write, error);
    if (error) fail("The server cannot store an upload: {}.", error.message());
    while (!parser.is_done()) {
      wire().expires_after(patience);
      co_await http::async_read_some(stream_, buffer_, parser);
    }
    parser.get().body().close();
    std::filesystem::rename(partial, slot->file);
    co_return slot->bytes;
  }

  // Nothing, if the client hangs up first. No client sends more before its answer, so anything readable means that.
  awaitable<std::optional<HttpResponse>> handled(HttpRequest request) {
    const auto reply = std::make_shared<PendingReply>(socket());
    asio::post(pool_, [&handlers = handlers_, moved = std::move(request), reply] { handlers.handle(moved, reply); });
    for (beast::error_code peeked = asio::error::would_block; !reply->response && peeked == asio::error::would_block;) {
      co_await socket().async_wait(tcp::socket::wait_read, asio::as_tuple);
      char byte = 0;
      socket().receive(asio::buffer(&byte, 1), tcp::socket::message_peek, peeked);
    }
    reply->gone = !reply->response;
    co_return std::move(reply->response);
  }

  awaitable<void> write_response(const HttpResponse& response, bool keep_alive) {
    if (!response.file) {
      http::response<http::string_body> message(static_cast<http::status>(response.status), 11, response.json);
      co_await write_message(message, "application/json", keep_alive);
      co_return;
    }
    http::response<http::file_body> message(http::status::ok, 11);
    beast::error_code error;
    message.body().open(response.file->string().c_str(), beast::file_mode::scan, error);
    if (error) throw Refusal(refused::not_found, "That blob is no longer kept.");
    co_await write_message(message, "application/octet-stream", keep_alive);
  }

  template <class Body>
  awaitable<void> write_message(http::response<Body>& message, const char* content_type, bool keep_alive) {
    message.set(http::field::content_type, content_type);
    message.keep_alive(keep_alive);
    message.prepare_payload();
    http::response_serializer<Body> serializer(message);
    while (!serializer.is_done()) {
      wire().expires_after(patience);
      co_await http::async_write_some(stream_, serializer);
    }
  }

  // Closing with a body unread would reset the connection and lose the reason, so the body is dropped for a moment.
  awaitable<void> refuse_and_hang_up(const Refusal& refusal) {
    const HttpResponse response{refusal.http_status(), encode_refusal(refusal)};
    co_await write_response(response, false);
    wire().expires_after(std::chrono::seconds(2));
    while (true) co_await wire().async_read_some(buffer_.prepare(4096));
  }

  asio::ssl::stream<beast::tcp_stream> stream_;
  beast::flat_buffer buffer_;
  const HttpHandlers& handlers_;
  asio::thread_pool& pool_;
};

}  // namespace

struct HttpServer::Parts {
  awaitable<void> accept_forever() {
    while (true) {
      auto [error, socket] = co_await acceptor.async_accept(asio::as_tuple);
      if (error) {
        // Out of descriptors, most likely: some will be free soon.
        asio::steady_timer pause(io, std::chrono::milliseconds(100));
        co_await pause.async_wait();
      } else {
        // A connection ends by an exception when its client leaves, stalls or talks nonsense.
        asio::co_spawn(io, serve(std::move(socket)), asio::detached);
      }
    }
  }

  awaitable<void> serve(tcp::socket socket) {
    Connection connection(std::move(socket), tls, handlers, pool);
    co_await connection.serve();
  }

  HttpHandlers handlers;
  asio::ssl::context tls{asio::ssl::context::tlsv13_server};
  asio::io_context io{1};
  asio::thread_pool pool{handler_threads};
  tcp::acceptor acceptor{io};
  uint16_t port = 0;
  std::thread thread;
};

HttpServer::HttpServer(const std::string& host, uint16_t port, const TlsIdentity& identity, HttpHandlers handlers)
    : parts_(std::make_unique<Parts>()) {
  parts_->handlers = std::move(handlers);
  parts_->tls.use_certificate_chain(asio::buffer(identity.certificate_pem));
  parts_->tls.use_private_key(asio::buffer(identity.private_key_pem), asio::ssl::context::pem);
  // Without resumption, every connection shows the certificate whose key the client pins.
  SSL_CTX_set_num_tickets(parts_->tls.native_handle(), 0);
  try {
    const tcp::endpoint endpoint =
        *tcp::resolver(parts_->io).resolve(host, std::to_string(port), tcp::resolver::passive).begin();
    parts_->acceptor = tcp::acceptor(parts_->io, endpoint);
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
  parts_->pool.join();
}

}  // namespace lullwork
