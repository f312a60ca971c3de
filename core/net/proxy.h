// These functions choose the proxy for a request.
#pragma once

#include <optional>
#include <string>

namespace lullwork {

struct ProxyChoice {
  // An empty URL connects directly, and no value follows the environment. The URL may hold a password.
  std::optional<std::string> url;
  // This is the proxy's "host:port", which is safe to show. It is empty unless `url` names a proxy.
  std::string label;
};

// Reads NetworkSettings::proxy. The error for a wrong setting never quotes it, since it may hold a password.
ProxyChoice read_proxy(const std::string& setting);

// Reads the setting too, but connects directly to a loopback URL, since a proxy cannot reach this PC's loopback.
ProxyChoice proxy_for(const std::string& url, const std::string& setting);

}  // namespace lullwork
