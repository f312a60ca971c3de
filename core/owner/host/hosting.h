// Turns an owner's answer to "who should reach the project, and by which way" into a server's options.
#pragma once

#include "core/base/files/files.h"
#include "core/net/reach.h"

namespace lullwork {

struct HostOptions;

constexpr uint16_t usual_port = 7355;

// How a public address leads to this PC. A proxy ends TLS, and a tunnel passes it on.
enum class Way : uint8_t { router, tunnel, proxy };

struct Hosting {
  Path folder;
  // Zero picks a free one.
  uint16_t port = usual_port;
  Reach reach = Reach::this_pc;
  // These two count only for Reach::anybody. The address is as it was typed.
  Way way = Way::router;
  std::string address;

  bool operator==(const Hosting&) const = default;
};

// For a server on a PC that is in use. Refuses a public address that is none.
HostOptions host_options(const Hosting& hosting);

}  // namespace lullwork
