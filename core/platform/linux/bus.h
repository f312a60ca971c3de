// Bus is a private connection to a D-Bus. It reconnects when the bus restarts, and it never starts a service.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/files/files.h"

struct DBusConnection;
struct DBusMessage;

namespace lullwork {

std::string bus_address(const Path& socket);

struct BusObject {
  const char* service;
  const char* path;
  const char* interface;
};

// A BusReply is empty if the call failed. Each accessor reads the reply's first value, and returns nothing if that
// value has another type.
class BusReply {
 public:
  explicit BusReply(DBusMessage* message = nullptr);
  explicit operator bool() const { return message_ != nullptr; }

  // A boolean is returned as 0 or 1.
  std::optional<int64_t> number() const;
  std::string text() const;
  // Returns the first member of each structure in an array.
  std::vector<int64_t> leading_numbers() const;

 private:
  std::unique_ptr<DBusMessage, void (*)(DBusMessage*)> message_;
};

class Bus {
 public:
  using Argument = std::variant<const char*, uint32_t>;

  explicit Bus(std::string address);

  BusReply call(const BusObject& object, const char* method, const std::vector<Argument>& arguments = {});
  BusReply property(const BusObject& object, const char* name);
  // Returns a name that changes whenever the service or the bus restarts, or "" if the service is not running.
  std::string instance_of(const BusObject& object);
  void disconnect() { connection_.reset(); }

 private:
  bool connect();

  std::string address_;
  std::unique_ptr<DBusConnection, void (*)(DBusConnection*)> connection_;
  int64_t connections_made_ = 0;
};

}  // namespace lullwork
