#include "core/platform/linux/x11_connection.h"

namespace lullwork {

X11Connection::State X11Connection::connect() {
  if (connection_) {
    // Some events go to every client. They are dropped, because they would pile up.
    while (const X11Reply<xcb_generic_event_t> unwanted{xcb_poll_for_event(get())}) {
    }
    if (xcb_connection_has_error(get()) == 0) return State::kept;
    connection_.reset();
  }
  if (display_.empty() || !connecting_.is_due()) return State::absent;
  connecting_.record_attempt();
  int number = 0;
  // Without "unix/", XCB tries TCP when the socket is gone.
  connection_.reset(xcb_connect(("unix/" + display_.substr(display_.find(':'))).c_str(), &number));
  if (xcb_connection_has_error(get()) != 0) {
    connection_.reset();
    return State::absent;
  }
  connecting_.reset();
  xcb_screen_iterator_t screen = xcb_setup_roots_iterator(xcb_get_setup(get()));
  for (; number > 0; --number) xcb_screen_next(&screen);
  root_ = screen.data->root;
  return State::new_server;
}

bool X11Connection::has(xcb_extension_t& extension) const {
  const xcb_query_extension_reply_t* const reply = xcb_get_extension_data(get(), &extension);
  return reply != nullptr && reply->present != 0;
}

xcb_atom_t X11Connection::atom(std::string_view name) const {
  const auto reply =
      wait(xcb_intern_atom_reply, xcb_intern_atom(get(), 0, static_cast<uint16_t>(name.size()), name.data()));
  return reply ? reply->atom : xcb_atom_t{XCB_ATOM_NONE};
}

}  // namespace lullwork
