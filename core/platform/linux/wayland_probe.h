// WaylandProbe measures the user's idle time through ext-idle-notify, which KDE's compositor and Sway offer.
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

  // The result is a lower bound in seconds, because the protocol reports only changes, and only from the first call on.
  std::optional<double> read();

 private:
  class Connection;

  std::string socket_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace lullwork
