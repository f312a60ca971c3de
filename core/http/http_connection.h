// One client's requests and their answers, from the handshake to the hang-up.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/thread_pool.hpp>

#include "core/http/connection_table.h"
#include "core/http/http_server.h"
#include "core/http/load_gauge.h"

namespace lullwork {

// What all connections share.
struct HttpStaff {
  HttpHandlers handlers;
  LoadGauge load;
  ConnectionTable connections;
  boost::asio::thread_pool quick{4};
  // Few, since each holds a result in memory.
  boost::asio::thread_pool slow{2};
};

// In plain HTTP, if there is no TLS. It ends by an exception when the client leaves, stalls or talks nonsense.
boost::asio::awaitable<void> serve_connection(boost::asio::ip::tcp::socket socket, HttpStaff& staff,
                                              boost::asio::ssl::context* tls);

}  // namespace lullwork
