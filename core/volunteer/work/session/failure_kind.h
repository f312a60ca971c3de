// A session recovers from a failed action according to the failure's kind, which follows from the exception's type.
#pragma once

#include <cstdint>
#include <exception>

namespace lullwork {

enum class FailureKind : uint8_t {
  // The policy stopped the action, or the volunteer left the project.
  stopped,
  // The trainer was killed, or a file was damaged. Neither says anything against the unit.
  interrupted,
  device_lost,
  short_of_memory,
  diverged,
  // No usable response came from the project's address.
  unreachable,
  // A response came, but it was not the project's answer to the request.
  network,
  wrong_server,
  not_admitted,
  refused,
  // Trying again would be useless or unsafe.
  fatal,
  other
};

FailureKind classify_failure(const std::exception& error);

}  // namespace lullwork
