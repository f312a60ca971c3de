// Learns how long the user has been away from a compositor that speaks ext-idle-notify, as KDE's and Sway's do.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace lullwork {

class WaylandProbe {
 public:
  explicit WaylandProbe(std::string socket);
  ~WaylandProbe();
  WaylandProbe(const WaylandProbe&) = delete;
  WaylandProbe& operator=(const WaylandProbe&) = delete;

  // Never more than the truth, since the protocol tells only of changes, and those from the first call on.
  std::optional<double> read();

 private:
  class Connection;

  std::string socket_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace lullwork
