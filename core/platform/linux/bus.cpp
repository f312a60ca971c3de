#include "core/platform/linux/bus.h"

#include <dbus/dbus.h>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A reply may take this long, because only the probe's own thread waits for it.
constexpr int reply_timeout_ms = 5000;

void close_connection(DBusConnection* connection) {
  dbus_connection_close(connection);
  dbus_connection_unref(connection);
}

DBusMessageIter recurse(DBusMessageIter container) {
  DBusMessageIter content;
  dbus_message_iter_recurse(&container, &content);
  return content;
}

// Returns the message's first value. A property arrives inside a variant, which is unwrapped.
std::optional<DBusMessageIter> first_value(DBusMessage* message) {
  DBusMessageIter value;
  if (message == nullptr || !dbus_message_iter_init(message, &value)) return std::nullopt;
  return dbus_message_iter_get_arg_type(&value) == DBUS_TYPE_VARIANT ? recurse(value) : value;
}

template <class Type>
Type basic_value(DBusMessageIter& value) {
  Type result{};
  dbus_message_iter_get_basic(&value, static_cast<void*>(&result));
  return result;
}

std::optional<int64_t> integer_value(DBusMessageIter value) {
  switch (dbus_message_iter_get_arg_type(&value)) {
    case DBUS_TYPE_BOOLEAN:
    case DBUS_TYPE_UINT32:
      return basic_value<uint32_t>(value);
    case DBUS_TYPE_INT32:
      return basic_value<int32_t>(value);
    case DBUS_TYPE_INT64:
    case DBUS_TYPE_UINT64:
      return basic_value<int64_t>(value);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string bus_address(const Path& socket) {
  const std::unique_ptr<char, void (*)(void*)> path(dbus_address_escape_value(socket.c_str()), &dbus_free);
  return path ? std::string("unix:path=") + path.get() : "";
}

BusReply::BusReply(DBusMessage* message) : message_(message, &dbus_message_unref) {}

std::optional<int64_t> BusReply::number() const {
  const auto value = first_value(message_.get());
  return value ? integer_value(*value) : std::nullopt;
}

std::string BusReply::text() const {
  auto value = first_value(message_.get());
  return value && dbus_message_iter_get_arg_type(&*value) == DBUS_TYPE_STRING ? basic_value<const char*>(*value) : "";
}

std::vector<int64_t> BusReply::leading_numbers() const {
  auto array = first_value(message_.get());
  if (!array || dbus_message_iter_get_arg_type(&*array) != DBUS_TYPE_ARRAY) return {};
  std::vector<int64_t> numbers;
  for (DBusMessageIter item = recurse(*array); dbus_message_iter_get_arg_type(&item) == DBUS_TYPE_STRUCT;
       dbus_message_iter_next(&item)) {
    if (const auto number = integer_value(recurse(item))) numbers.push_back(*number);
  }
  return numbers;
}

Bus::Bus(std::string address) : address_(std::move(address)), connection_(nullptr, &close_connection) {}

bool Bus::connect() {
  if (connection_) {
    // Reading detects a bus that has gone. Signals and late replies are dropped, because they would pile up.
    dbus_connection_read_write(connection_.get(), 0);
    while (DBusMessage* const unwanted = dbus_connection_pop_message(connection_.get())) dbus_message_unref(unwanted);
    if (dbus_connection_get_is_connected(connection_.get())) return true;
  }
  // Only Unix sockets are used, because other kinds of address start programs or cross the network.
  connection_.reset(address_.starts_with("unix:") ? dbus_connection_open_private(address_.c_str(), nullptr) : nullptr);
  if (connection_ && !dbus_bus_register(connection_.get(), nullptr)) connection_.reset();
  ++connections_made_;
  return connection_ != nullptr;
}

BusReply Bus::call(const BusObject& object, const char* method, const std::vector<Argument>& arguments) {
  if (!connect()) return BusReply();
  const std::unique_ptr<DBusMessage, void (*)(DBusMessage*)> message(
      dbus_message_new_method_call(object.service, object.path, object.interface, method), &dbus_message_unref);
  if (!message) return BusReply();
  dbus_message_set_auto_start(message.get(), FALSE);
  for (const Argument& argument : arguments) {
    if (const auto* const text = std::get_if<const char*>(&argument)) {
      dbus_message_append_args(message.get(), DBUS_TYPE_STRING, text, DBUS_TYPE_INVALID);
    } else {
      dbus_message_append_args(message.get(), DBUS_TYPE_UINT32, &std::get<uint32_t>(argument), DBUS_TYPE_INVALID);
    }
  }
  return BusReply(
      dbus_connection_send_with_reply_and_block(connection_.get(), message.get(), reply_timeout_ms, nullptr));
}

BusReply Bus::property(const BusObject& object, const char* name) {
  return call({object.service, object.path, DBUS_INTERFACE_PROPERTIES}, "Get", {object.interface, name});
}

std::string Bus::instance_of(const BusObject& object) {
  const std::string owner =
      call({DBUS_SERVICE_DBUS, DBUS_PATH_DBUS, DBUS_INTERFACE_DBUS}, "GetNameOwner", {object.service}).text();
  return owner.empty() ? "" : formatted("{}{}", connections_made_, owner);
}

}  // namespace lullwork
