// PrivateBus runs two D-Bus daemons and their fake services.
#include <array>

#include "core/base/text/text.h"
#include "tests/support/test_desktop.h"

namespace lullwork {
namespace {

// The names are in the order of BusService.
constexpr std::array service_names = {"game_mode", "mutter",          "gnome_session", "power_management",
                                      "upower",    "network_manager", "logind"};

std::string address(const ScratchFolder& folder, std::string_view bus) {
  return formatted("unix:path={}/{}", folder.path().string(), bus);
}

}  // namespace

PrivateBus::PrivateBus() {
  make_folder(service_files());
  restart();
}

void PrivateBus::restart() {
  services_.clear();
  daemons_.clear();
  for (const char* const bus : {"session", "system"}) {
    // The stock settings would let the bus start this PC's real services.
    const Path settings = folder_.path() / formatted("{}.conf", bus);
    write_file(settings, formatted("<busconfig><listen>{}</listen><servicedir>{}</servicedir><policy context='default'>"
                                   "<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/>"
                                   "</policy></busconfig>",
                                   address(folder_, bus), service_files().string()));
    daemons_.push_back(std::make_unique<FixtureProcess>(Command{
        DBUS_DAEMON, {"--nofork", "--nosyslog", "--print-address", "--config-file", settings.string()}, {}, true}));
    // In a container the daemon first prints complaints about its resource limits.
    while (!daemons_.back()->next_line().starts_with("unix:")) {
    }
  }
}

Environment PrivateBus::environment() const {
  return {{"DBUS_SESSION_BUS_ADDRESS", address(folder_, "session")},
          {"DBUS_SYSTEM_BUS_ADDRESS", address(folder_, "system")}};
}

FixtureProcess& PrivateBus::start(BusService service) {
  std::unique_ptr<FixtureProcess>& process = services_[service];
  if (!process) {
    process = std::make_unique<FixtureProcess>(
        Command{FAKE_DESKTOP, {"service", service_names.at(static_cast<size_t>(service))}, environment()});
    process->next_line();
  }
  return *process;
}

void PrivateBus::set(BusService service, int64_t value) { start(service).request(std::to_string(value)); }

}  // namespace lullwork
