#include "core/platform/linux/surroundings.h"

#include "core/platform/linux/bus.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {
namespace {

// The kernel gives the initial PID namespace this fixed number.
constexpr std::string_view whole_pc = "pid:[4026531836]";

}  // namespace

Surroundings find_surroundings() {
  Surroundings found;
  // A display whose name includes a host, such as one that SSH forwards, belongs to another PC.
  const std::string display = environment_variable("DISPLAY");
  if (display.starts_with(':') || display.starts_with("unix:")) found.x11_display = display;

  const Path runtime = environment_variable("XDG_RUNTIME_DIR");
  const std::string wayland = environment_variable("WAYLAND_DISPLAY");
  found.wayland_session = !wayland.empty() || environment_variable("XDG_SESSION_TYPE") == "wayland";
  const Path socket = runtime / (wayland.empty() ? "wayland-0" : wayland);
  if (found.wayland_session && socket.is_absolute()) found.wayland_socket = socket.string();

  found.session_bus = environment_variable("DBUS_SESSION_BUS_ADDRESS");
  if (found.session_bus.empty() && runtime.is_absolute()) found.session_bus = bus_address(runtime / "bus");
  found.system_bus = environment_variable("DBUS_SYSTEM_BUS_ADDRESS");
  // libdbus's own default address lies under the folder that libdbus was installed in, which is not the system's.
  if (found.system_bus.empty()) found.system_bus = bus_address("/run/dbus/system_bus_socket");

  found.in_container = link_target("/proc/self/ns/pid") != whole_pc;
  return found;
}

}  // namespace lullwork
