// This is a real X11 window, which asks the window manager for the whole screen as a game does.
#include <algorithm>
#include <iostream>
#include <span>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/platform/linux/system_files.h"
#include "core/platform/linux/x11_connection.h"
#include "tests/support/linux/fake_desktop.h"

namespace lullwork {
namespace {

// Waits until the window manager has added the value to the list, or has removed it.
void wait_for(const X11Connection& x11, xcb_window_t window, const char* list, uint32_t value, bool present) {
  for (const Stopwatch waited; waited.seconds() < 30; sleep_for(0.002)) {
    const auto reply =
        x11.wait(xcb_get_property_reply, xcb_get_property(x11.get(), 0, window, x11.atom(list), XCB_ATOM_ANY, 0, 1024));
    if (!reply) break;
    const std::span values(static_cast<const uint32_t*>(xcb_get_property_value(reply.get())), reply->value_len);
    if ((std::ranges::count(values, value) > 0) == present) return;
  }
  fail("The window manager did not change {}.", list);
}

void ask_manager(const X11Connection& x11, xcb_window_t window, const char* type, uint32_t first, uint32_t second) {
  const xcb_client_message_event_t message{.response_type = XCB_CLIENT_MESSAGE,
                                           .format = 32,
                                           .window = window,
                                           .type = x11.atom(type),
                                           .data = {.data32 = {first, second}}};
  xcb_send_event(x11.get(), 0, x11.root(), XCB_EVENT_MASK_SUBSTRUCTURE_REDIRECT | XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY,
                 reinterpret_cast<const char*>(&message));
}

}  // namespace

void run_fake_window() {
  X11Connection x11(environment_variable("DISPLAY"));
  if (x11.connect() == X11Connection::State::absent) fail("There is no display.");
  const xcb_window_t window = xcb_generate_id(x11.get());
  xcb_create_window(x11.get(), XCB_COPY_FROM_PARENT, window, x11.root(), 0, 0, 320, 200, 0,
                    XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, nullptr);
  xcb_map_window(x11.get(), window);
  wait_for(x11, x11.root(), "_NET_CLIENT_LIST", window, true);
  std::cout << "ready\n" << std::flush;

  for (std::string line; std::getline(std::cin, line);) {
    if (line == "minimise") {
      constexpr uint32_t iconic = 3;
      ask_manager(x11, window, "WM_CHANGE_STATE", iconic, 0);
      wait_for(x11, window, "_NET_WM_STATE", x11.atom("_NET_WM_STATE_HIDDEN"), true);
    } else {
      const xcb_atom_t full_screen = x11.atom("_NET_WM_STATE_FULLSCREEN");
      ask_manager(x11, window, "_NET_WM_STATE", line == "full" ? 1 : 0, full_screen);
      wait_for(x11, window, "_NET_WM_STATE", full_screen, line == "full");
    }
    std::cout << "done\n" << std::flush;
  }
}

}  // namespace lullwork
