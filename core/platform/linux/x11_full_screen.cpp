#include "core/platform/linux/x11_full_screen.h"

#include <unistd.h>
#include <xcb/res.h>

#include <algorithm>
#include <array>

#include "core/base/text/text.h"
#include "core/platform/linux/processes.h"
#include "core/platform/program_names.h"

namespace lullwork {
namespace {

xcb_get_property_cookie_t request_property(const X11Connection& x11, xcb_window_t window, xcb_atom_t property) {
  constexpr uint32_t max_words = 4096;
  return xcb_get_property(x11.get(), 0, window, property, XCB_GET_PROPERTY_TYPE_ANY, 0, max_words);
}

template <class Item>
std::vector<Item> property_items(const X11Connection& x11, xcb_get_property_cookie_t cookie) {
  const auto reply = x11.wait(xcb_get_property_reply, cookie);
  if (!reply || reply->format != 8 * sizeof(Item)) return {};
  const auto* const first = static_cast<const Item*>(xcb_get_property_value(reply.get()));
  return {first, first + reply->value_len};
}

// Returns the id of the process that owns the window, or zero if it is unknown. The server is asked, because the
// window's own _NET_WM_PID is wrong inside Flatpak.
int64_t owner_of(const X11Connection& x11, xcb_window_t window) {
  if (!x11.has(xcb_res_id)) return 0;
  const xcb_res_client_id_spec_t wanted{window, XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID};
  const auto reply = x11.wait(xcb_res_query_client_ids_reply, xcb_res_query_client_ids(x11.get(), 1, &wanted));
  if (!reply || reply->num_ids == 0) return 0;
  const xcb_res_client_id_value_t* const id = xcb_res_query_client_ids_ids_iterator(reply.get()).data;
  return xcb_res_client_id_value_value_length(id) > 0 ? *xcb_res_client_id_value_value(id) : 0;
}

std::string class_of(const X11Connection& x11, xcb_window_t window) {
  const std::vector<char> names = property_items<char>(x11, request_property(x11, window, XCB_ATOM_WM_CLASS));
  return printable(std::string(names.begin(), std::ranges::find(names, '\0')));
}

// A screen locker or a screen saver covers the screen exactly when the PC is free.
bool is_locker_or_own_window(std::string_view program) {
  constexpr std::array parts = {"screensaver", "screenlock", "screen-lock", "lockscreen", "lock-screen", "-locker"};
  constexpr std::array names = {"i3lock",    "slock",       "xlock",    "xtrlock",
                                "xautolock", "xsecurelock", "dde-lock", "lullwork-desktop"};
  const std::string name = normalised_program_name(program);
  return std::ranges::find(names, name) != names.end() ||
         std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

}  // namespace

std::vector<xcb_window_t> FullScreenProbe::full_screen_windows() const {
  const auto windows = property_items<xcb_window_t>(x11_, request_property(x11_, x11_.root(), client_list_));
  // All requests are sent before any reply is awaited, so they take a single round trip.
  std::vector<xcb_get_property_cookie_t> cookies;
  cookies.reserve(windows.size());
  for (const xcb_window_t window : windows) cookies.push_back(request_property(x11_, window, state_));
  std::vector<xcb_window_t> found;
  for (size_t i = 0; i < windows.size(); ++i) {
    const auto states = property_items<xcb_atom_t>(x11_, cookies[i]);
    if (std::ranges::count(states, full_screen_) > 0 && std::ranges::count(states, hidden_) == 0) {
      found.push_back(windows[i]);
    }
  }
  return found;
}

std::vector<DetectedGame> FullScreenProbe::read() {
  const X11Connection::State state = x11_.connect();
  if (state == X11Connection::State::absent) return {};
  if (state == X11Connection::State::new_server) {
    client_list_ = x11_.atom("_NET_CLIENT_LIST");
    state_ = x11_.atom("_NET_WM_STATE");
    full_screen_ = x11_.atom("_NET_WM_STATE_FULLSCREEN");
    hidden_ = x11_.atom("_NET_WM_STATE_HIDDEN");
  }
  std::vector<DetectedGame> games;
  for (const xcb_window_t window : full_screen_windows()) {
    const int64_t owner = owner_of(x11_, window);
    const std::string program = read_process(owner).program;
    const std::string window_class = class_of(x11_, window);
    if (owner == ::getpid() || is_locker_or_own_window(program) || is_locker_or_own_window(window_class)) continue;
    games.push_back({DetectedGame::Kind::full_screen, program.empty() ? window_class : program});
  }
  return games;
}

}  // namespace lullwork
