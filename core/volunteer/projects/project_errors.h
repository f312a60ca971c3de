// These are the errors that a volunteer meets in its work for a project, besides NetworkError, WrongServer and Refusal.
#pragma once

#include <string>

#include "core/net/transport.h"

namespace lullwork {

// Trying again would be useless or unsafe, as when the project signs a unit that exceeds the bounds.
class FatalProjectError : public Error {
 public:
  using Error::Error;
};

// The project's owner does not let this volunteer work.
class NotAdmitted : public FatalProjectError {
 public:
  NotAdmitted(const std::string& reason, bool invite_would_help)
      : FatalProjectError(reason), invite_would_help_(invite_would_help) {}
  bool invite_would_help() const { return invite_would_help_; }

 private:
  bool invite_would_help_;
};

// The transport got no usable response from the project's address.
class ProjectUnreachable : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

// A download had the wrong hash. Trying again may help, but costs the whole download again.
class DamagedDownload : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

// An input file was damaged on this PC's disk while its unit was computed.
class DamagedInput : public Error {
 public:
  using Error::Error;
};

// The file of a finished result is missing or damaged on this PC's disk.
class DamagedResult : public Error {
 public:
  using Error::Error;
};

}  // namespace lullwork
