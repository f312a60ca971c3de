// This file reads the proxy that the user has set by hand in Windows' settings.
#include "core/platform/desktop_proxy.h"

#include <map>
#include <sstream>

#include "core/base/text/text.h"
#include "core/base/windows/registry.h"

namespace lullwork {

std::string desktop_proxy() {
  const RegistryKey settings{HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Internet Settings)"};
  if (settings.number("ProxyEnable").value_or(0) == 0) return "";
  // The value is either "host:port" for all protocols, or a list such as "http=host:port;https=host:port".
  std::map<std::string, std::string> by_protocol;
  std::istringstream list(settings.text("ProxyServer"));
  for (std::string item; std::getline(list, item, ';');) {
    const size_t equals = item.find('=');
    by_protocol[equals == std::string::npos ? "" : lower_case(trimmed(item.substr(0, equals)))] =
        item.substr(equals + 1);
  }
  for (const auto& [protocol, scheme] :
       {std::pair{"https", "http"}, std::pair{"", "http"}, std::pair{"socks", "socks5h"}}) {
    if (std::string url = proxy_url(scheme, by_protocol[protocol], ""); !url.empty()) return url;
  }
  return "";
}

}  // namespace lullwork
