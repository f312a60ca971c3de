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
#include <fstream>
#include <thread>

#include "core/coordinator/byte_range.h"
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
constexpr size_t chunk_bytes = 16 << 10;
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
    buffer_.reserve(chunk_bytes);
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
    const int64_t offset = download_offset(header.get()[http::field::range]);
    if (header.chunked()) throw Refusal(refused::malformed, "A request's body needs a Content-Length.");
    if (request.method == "PUT") {
      co_await read_upload(std::move(header), request.path);
    } else {
      request.body = co_await read_message(std::move(header));
    }
    const std::optional<HttpResponse> response = co_await handled(std::move(request));
    if (!response) co_return false;
    if (const std::optional<Path> file = response->file) {
      co_await write_file_from(offset, *file, keep_alive);
    } else {
      co_await write_json(*response, keep_alive);
    }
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

  // A connection that is dead but not yet closed may overlap the next try. Both write the same bytes to the same
  // places.
  awaitable<void> read_upload(HeaderParser&& header, const std::string& path) {
    const std::optional<UploadSlot> slot = handlers_.upload_slot(path);
    std::ofstream file;
    if (slot) file.open(slot->file, std::ios::binary | std::ios::in | std::ios::ate);
    if (!slot || !file)
      throw Refusal(refused::not_found, "No upload is expected there. Send the result again for a new address.");
    const int64_t offset =
        upload_offset(header.get()[http::field::content_range], header.content_length().value_or(0), slot->bytes);
    if (const int64_t kept = file.tellp(); offset > kept) {
      throw Refusal(refused::wrong_offset,
                    formatted("The upload starts at byte {}, and only {} are in.", offset, kept));
    }
    file.seekp(offset);
    http::request_parser<http::buffer_body> parser(std::move(header));
    std::string chunk(chunk_bytes, '\0');
    while (!parser.is_done()) {
      parser.get().body() = {chunk.data(), chunk.size()};
      wire().expires_after(patience);
      const auto [error, consumed] = co_await http::async_read_some(stream_, buffer_, parser, asio::as_tuple);
      const auto arrived = static_cast<int64_t>(chunk.size() - parser.get().body().size);
      handlers_.count(arrived, 0);
      if (!file.write(chunk.data(), arrived).flush()) fail("The server cannot store an upload. Its disk may be full.");
      if (error && error != http::error::need_buffer) throw beast::system_error(error);
    }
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

  awaitable<void> write_json(const HttpResponse& response, bool keep_alive) {
    http::response<http::string_body> message(static_cast<http::status>(response.status), 11, response.json);
    message.set(http::field::content_type, "application/json");
    message.keep_alive(keep_alive);
    message.prepare_payload();
    http::response_serializer<http::string_body> serializer(message);
    while (!serializer.is_done()) {
      wire().expires_after(patience);
      co_await http::async_write_some(stream_, serializer);
    }
  }

  awaitable<void> write_file_from(int64_t offset, const Path& file, bool keep_alive) {
    http::response<http::file_body> message(offset > 0 ? http::status::partial_content : http::status::ok, 11);
    beast::error_code error;
    message.body().open(file.string().c_str(), beast::file_mode::scan, error);
    if (error) throw Refusal(refused::not_found, "That blob is no longer kept.");
    if (const uint64_t size = message.body().size(); offset > 0) {
      if (std::cmp_greater_equal(offset, size))
        throw Refusal(refused::wrong_offset, formatted("The blob has only {} bytes.", size));
      message.body().seek(offset, error);
      if (error) fail("The server cannot read a blob: {}.", error.message());
      message.set(http::field::content_range, formatted("bytes {}-{}/{}", offset, size - 1, size));
    }
    message.set(http::field::content_type, "application/octet-stream");
    message.keep_alive(keep_alive);
    message.prepare_payload();
    http::response_serializer<http::file_body> serializer(message);
    wire().expires_after(patience);
    co_await http::async_write_header(stream_, serializer);
    while (!serializer.is_done()) {
      wire().expires_after(patience);
      const size_t sent = co_await http::async_write_some(stream_, serializer);
      handlers_.count(0, static_cast<int64_t>(sent));
    }
  }

  // Closing with a body unread would reset the connection and lose the reason, so the body is dropped for a moment.
  awaitable<void> refuse_and_hang_up(const Refusal& refusal) {
    const HttpResponse response{refusal.http_status(), encode_refusal(refusal)};
    co_await write_json(response, false);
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
