#include <algorithm>

#include "core/base/process/environment.h"
#include "core/base/text/text.h"
#include "core/platform/desktop_proxy.h"
#include "core/platform/system_settings.h"

namespace lullwork {

std::string proxy_url(std::string scheme, std::string_view host, std::string_view port, std::string_view login) {
  host = trimmed(host, " /");
  if (const size_t end = host.find("://"); end != std::string_view::npos) {
    if (scheme == "http") scheme = host.substr(0, end);
    host.remove_prefix(end + 3);
  }
  if (host.empty()) return "";
  const bool bare_ipv6 = std::ranges::count(host, ':') > 1 && !host.starts_with('[');
  const std::string address = bare_ipv6 ? formatted("[{}]", host) : std::string(host);
  return formatted("{}://{}{}{}", scheme, login, address, port.empty() || port == "0" ? "" : formatted(":{}", port));
}

std::string system_proxy() {
  // libcurl reads these variables itself, and they take precedence over the desktop's settings.
  return first_environment_variable({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}).empty() ? desktop_proxy()
                                                                                                      : "";
}

}  // namespace lullwork
