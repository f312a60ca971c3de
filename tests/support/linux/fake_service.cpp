// These fake D-Bus services have the names, paths and types of the real ones. They refuse any other call.
#include <dbus/dbus.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>

#include "core/base/error.h"
#include "tests/support/linux/fake_desktop.h"

namespace lullwork {
namespace {

using Message = std::unique_ptr<DBusMessage, decltype(&dbus_message_unref)>;

struct ServiceSpec {
  std::string_view name;
  DBusBusType bus;
  const char* service;
  const char* path;
  const char* interface;
  // This is the D-Bus signature of the service's Inhibit method, if it has one.
  std::string_view inhibit;
  std::string_view property;
  int property_type;
};

constexpr auto specs = std::to_array<ServiceSpec>({
    {"game_mode", DBUS_BUS_SESSION, "com.feralinteractive.GameMode", "/com/feralinteractive/GameMode",
     "com.feralinteractive.GameMode", "", "ClientCount", DBUS_TYPE_INT32},
    {"mutter", DBUS_BUS_SESSION, "org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core",
     "org.gnome.Mutter.IdleMonitor"},
    {"gnome_session", DBUS_BUS_SESSION, "org.gnome.SessionManager", "/org/gnome/SessionManager",
     "org.gnome.SessionManager", "susu"},
    {"power_management", DBUS_BUS_SESSION, "org.freedesktop.PowerManagement",
     "/org/freedesktop/PowerManagement/Inhibit", "org.freedesktop.PowerManagement.Inhibit", "ss"},
    {"upower", DBUS_BUS_SYSTEM, "org.freedesktop.UPower", "/org/freedesktop/UPower", "org.freedesktop.UPower", "",
     "OnBattery", DBUS_TYPE_BOOLEAN},
    {"network_manager", DBUS_BUS_SYSTEM, "org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager",
     "org.freedesktop.NetworkManager", "", "Metered", DBUS_TYPE_UINT32},
    {"logind", DBUS_BUS_SYSTEM, "org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
     "ssss"},
});

std::string arguments_of(DBusMessage* call) {
  std::vector<std::string> words;
  DBusMessageIter iterator;
  for (bool more = dbus_message_iter_init(call, &iterator); more; more = dbus_message_iter_next(&iterator)) {
    const int type = dbus_message_iter_get_arg_type(&iterator);
    DBusBasicValue value{};
    if (dbus_type_is_basic(type)) dbus_message_iter_get_basic(&iterator, &value);
    words.push_back(type == DBUS_TYPE_STRING ? value.str : std::to_string(value.u32));
  }
  return joined(words, ",");
}

class Service {
 public:
  explicit Service(const ServiceSpec& spec) : spec_(spec), bus_(dbus_bus_get(spec.bus, nullptr)) {
    if (bus_ == nullptr || dbus_bus_request_name(bus_, spec.service, DBUS_NAME_FLAG_DO_NOT_QUEUE, nullptr) !=
                               DBUS_REQUEST_NAME_REPLY_PRIMARY_OWNER) {
      fail("Cannot become {}.", spec.service);
    }
  }

  void run() {
    int socket = -1;
    dbus_connection_get_unix_fd(bus_, &socket);
    std::cout << "ready\n" << std::flush;
    while (dbus_connection_read_write(bus_, 0)) {
      while (const Message message{dbus_connection_pop_message(bus_), &dbus_message_unref}) answer(message.get());
      std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN}, {socket, POLLIN}}};
      ::poll(sources.data(), sources.size(), -1);
      if (sources[0].revents == 0) continue;
      std::string line;
      if (!std::getline(std::cin, line)) return;
      if (line != "inhibitors") value_ = std::stoll(line);
      std::cout << (line == "inhibitors" ? inhibitors() : "done") << '\n' << std::flush;
    }
  }

 private:
  struct Lock {
    std::string arguments;
    std::string caller;
    // logind's lock lasts until the other end of this pipe is closed. A desktop's lock lasts until its caller is gone.
    int pipe = -1;
  };

  std::string inhibitors() const {
    std::vector<std::string> held;
    for (const Lock& lock : locks_) {
      pollfd closed{lock.pipe, POLLIN};
      if (lock.pipe >= 0 ? ::poll(&closed, 1, 0) == 0 : dbus_bus_name_has_owner(bus_, lock.caller.c_str(), nullptr)) {
        held.push_back(lock.arguments);
      }
    }
    return joined(held, ";");
  }

  void answer(DBusMessage* call) {
    if (dbus_message_get_type(call) != DBUS_MESSAGE_TYPE_METHOD_CALL) return;
    Message reply(dbus_message_new_method_return(call), &dbus_message_unref);
    DBusMessageIter out;
    dbus_message_iter_init_append(reply.get(), &out);
    if (!dbus_message_has_path(call, spec_.path) || !fill(call, out)) {
      reply.reset(dbus_message_new_error(call, DBUS_ERROR_UNKNOWN_METHOD, "No such method."));
    }
    dbus_connection_send(bus_, reply.get(), nullptr);
    dbus_connection_flush(bus_);
  }

  bool fill(DBusMessage* call, DBusMessageIter& out) {
    const auto is = [&](const char* method) { return dbus_message_is_method_call(call, spec_.interface, method); };
    if (dbus_message_is_method_call(call, DBUS_INTERFACE_PROPERTIES, "Get") && !spec_.property.empty() &&
        arguments_of(call) == formatted("{},{}", spec_.interface, spec_.property)) {
      add_property(out);
    } else if (spec_.name == "mutter" && is("GetIdletime")) {
      dbus_message_iter_append_basic(&out, DBUS_TYPE_UINT64, &value_);
    } else if (spec_.name == "game_mode" && is("ListGames")) {
      add_games(out);
    } else if (!spec_.inhibit.empty() && is("Inhibit") && spec_.inhibit == dbus_message_get_signature(call)) {
      add_lock(call, out);
    } else {
      return false;
    }
    return true;
  }

  void add_property(DBusMessageIter& out) const {
    const auto number = static_cast<int32_t>(spec_.name == "game_mode" ? std::min<int64_t>(value_, 1) : value_);
    const std::string signature(1, static_cast<char>(spec_.property_type));
    DBusMessageIter variant;
    dbus_message_iter_open_container(&out, DBUS_TYPE_VARIANT, signature.c_str(), &variant);
    dbus_message_iter_append_basic(&variant, spec_.property_type, &number);
    dbus_message_iter_close_container(&out, &variant);
  }

  void add_games(DBusMessageIter& out) const {
    DBusMessageIter games;
    dbus_message_iter_open_container(&out, DBUS_TYPE_ARRAY, "(io)", &games);
    if (const auto id = static_cast<int32_t>(value_); id > 0) {
      DBusMessageIter game;
      dbus_message_iter_open_container(&games, DBUS_TYPE_STRUCT, nullptr, &game);
      dbus_message_iter_append_basic(&game, DBUS_TYPE_INT32, &id);
      dbus_message_iter_append_basic(&game, DBUS_TYPE_OBJECT_PATH, static_cast<const void*>(&spec_.path));
      dbus_message_iter_close_container(&games, &game);
    }
    dbus_message_iter_close_container(&out, &games);
  }

  void add_lock(DBusMessage* call, DBusMessageIter& out) {
    locks_.push_back({arguments_of(call), dbus_message_get_sender(call)});
    if (spec_.name != "logind") {
      const auto cookie = static_cast<uint32_t>(locks_.size());
      dbus_message_iter_append_basic(&out, DBUS_TYPE_UINT32, &cookie);
      return;
    }
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) fail("Cannot make a pipe.");
    locks_.back().pipe = ends[0];
    dbus_message_iter_append_basic(&out, DBUS_TYPE_UNIX_FD, &ends[1]);
    ::close(ends[1]);
  }

  ServiceSpec spec_;
  DBusConnection* bus_;
  int64_t value_ = 0;
  std::vector<Lock> locks_;
};

}  // namespace

void run_fake_service(const std::string& name) {
  const auto* const spec = std::ranges::find(specs, name, &ServiceSpec::name);
  if (spec == specs.end()) fail("There is no service {}.", name);
  // libdbus would fall back on this PC's own buses.
  if (std::getenv(spec->bus == DBUS_BUS_SYSTEM ? "DBUS_SYSTEM_BUS_ADDRESS" : "DBUS_SESSION_BUS_ADDRESS") == nullptr) {
    fail("The environment names no private bus.");
  }
  Service(*spec).run();
}

}  // namespace lullwork
