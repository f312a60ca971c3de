// FullScreenProbe finds the full-screen windows of an X server, which may be Xwayland.
#pragma once

#include "core/platform/linux/x11_connection.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

class FullScreenProbe {
 public:
  explicit FullScreenProbe(std::string display) : x11_(std::move(display)) {}
  std::vector<DetectedGame> read();

 private:
  std::vector<xcb_window_t> full_screen_windows() const;

  X11Connection x11_;
  xcb_atom_t client_list_ = XCB_ATOM_NONE;
  xcb_atom_t state_ = XCB_ATOM_NONE;
  xcb_atom_t full_screen_ = XCB_ATOM_NONE;
  xcb_atom_t hidden_ = XCB_ATOM_NONE;
};

}  // namespace lullwork
