// Chooses the proxy for a call.
#pragma once

#include <optional>
#include <string>

namespace lullwork {

struct ProxyChoice {
  // Empty connects directly, and nothing follows the environment. It may hold a password.
  std::optional<std::string> url;
  // "host:port", which is safe to show. Empty unless `url` names a proxy.
  std::string label;
};

// `setting` is as in LinkSettings. A wrong one is explained without being quoted.
ProxyChoice read_proxy(const std::string& setting);

// The same, but direct for loopback: a proxy cannot reach this PC's own.
ProxyChoice proxy_for(const std::string& url, const std::string& setting);

}  // namespace lullwork
