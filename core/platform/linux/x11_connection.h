// X11Connection is a connection to an X server, with the few XCB helpers that both X11 probes need.
#pragma once

#include <xcb/xcb.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "core/platform/back_off.h"

namespace lullwork {

struct FreeDeleter {
  void operator()(void* memory) const { std::free(memory); }
};

template <class Reply>
using X11Reply = std::unique_ptr<Reply, FreeDeleter>;

class X11Connection {
 public:
  explicit X11Connection(std::string display) : display_(std::move(display)) {}

  enum class State : uint8_t { absent, kept, new_server };
  // Call this before each batch of requests. It reconnects if the server has gone.
  State connect();

  xcb_connection_t* get() const { return connection_.get(); }
  xcb_window_t root() const { return root_; }
  // Check this before using an extension, because a request to one that the server lacks would end the connection.
  bool has(xcb_extension_t& extension) const;
  xcb_atom_t atom(std::string_view name) const;

  // Waits for a reply. Returns null on an error, as when a window has just closed.
  template <class Reply, class Cookie>
  X11Reply<Reply> wait(Reply* (*receive)(xcb_connection_t*, Cookie, xcb_generic_error_t**), Cookie cookie) const {
    xcb_generic_error_t* error = nullptr;
    X11Reply<Reply> reply(receive(get(), cookie, &error));
    std::free(error);
    return reply;
  }

 private:
  std::string display_;
  std::unique_ptr<xcb_connection_t, void (*)(xcb_connection_t*)> connection_{nullptr, &xcb_disconnect};
  xcb_window_t root_ = XCB_NONE;
  // XCB prints every refused connection, so frequent attempts would fill a log.
  BackOff connecting_;
};

}  // namespace lullwork
