#include "core/net/proxy.h"

#include "core/base/error.h"
#include "core/net/url.h"

namespace lullwork {

ProxyChoice read_proxy(const std::string& setting) {
  if (setting.empty()) return {};
  if (setting == "none") return {.url = ""};
  const Url url(setting);
  const std::string& scheme = url.scheme();
  const bool socks = scheme == "socks5" || scheme == "socks5h";
  const Url::Parts written = Url::split(setting);
  if (!written.scheme || (url.is_valid() && !socks && scheme != "http" && scheme != "https")) {
    fail("A proxy's address begins with http://, https:// or socks5://, as in http://proxy.example:8080.");
  }
  // A bare / ? or # in a password would turn its start into the host and the port, which errors show.
  if (!url.is_valid() || url.path().size() > 1 || setting.find_first_of("?#") != std::string::npos) {
    fail(
        "A proxy's address has the form http://host:port or http://user:password@host:port. In a password, write "
        "@ as %40, / as %2F, ? as %3F, # as %23 and a space as %20.");
  }
  // With "socks5h" the proxy looks names up, which a PC behind a proxy often cannot do.
  return {.url = socks ? formatted("socks5h://{}{}", written.authority, written.rest) : setting,
          .label = url.host_and_port()};
}

ProxyChoice proxy_for(const std::string& url, const std::string& setting) {
  return read_proxy(Url(url).is_loopback() ? "none" : setting);
}

}  // namespace lullwork
