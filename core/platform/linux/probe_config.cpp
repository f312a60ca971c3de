#include "core/platform/linux/probe_config.h"

#include "core/platform/linux/bus.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {
namespace {

// The kernel gives the initial PID namespace this fixed number.
constexpr std::string_view initial_pid_namespace = "pid:[4026531836]";

}  // namespace

ProbeConfig probe_config_from_environment() {
  ProbeConfig config;
  // A display whose name includes a host, such as one that SSH forwards, belongs to another PC.
  const std::string display = environment_variable("DISPLAY");
  if (display.starts_with(':') || display.starts_with("unix:")) config.x11_display = display;

  const Path runtime = environment_variable("XDG_RUNTIME_DIR");
  const std::string wayland = environment_variable("WAYLAND_DISPLAY");
  config.wayland_session = !wayland.empty() || environment_variable("XDG_SESSION_TYPE") == "wayland";
  const Path socket = runtime / (wayland.empty() ? "wayland-0" : wayland);
  if (config.wayland_session && socket.is_absolute()) config.wayland_socket = socket.string();

  config.session_bus = environment_variable("DBUS_SESSION_BUS_ADDRESS");
  if (config.session_bus.empty() && runtime.is_absolute()) config.session_bus = bus_address(runtime / "bus");
  config.system_bus = environment_variable("DBUS_SYSTEM_BUS_ADDRESS");
  // libdbus's own default address lies under the folder that libdbus was installed in, which is not the system's.
  if (config.system_bus.empty()) config.system_bus = bus_address("/run/dbus/system_bus_socket");

  config.in_container = link_target("/proc/self/ns/pid") != initial_pid_namespace;
  return config;
}

}  // namespace lullwork
