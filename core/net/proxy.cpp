#include "core/net/proxy.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "core/base/error.h"

namespace lullwork {
namespace {

class Url {
 public:
  explicit Url(const std::string& text)
      : valid_(text.find('\0') == std::string::npos &&
               curl_url_set(handle_.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK) {}

  bool valid() const { return valid_; }

  // In lower case, and empty if absent.
  std::string part(CURLUPart which) const {
    char* found = nullptr;
    if (curl_url_get(handle_.get(), which, &found, 0) != CURLUE_OK) return {};
    const std::unique_ptr<char, decltype(&curl_free)> owned(found, &curl_free);
    return lower_case(found);
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), &curl_url_cleanup};
  bool valid_;
};

// libcurl has put a numeric host into its usual spelling.
bool is_loopback(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  const bool numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return (numeric && host.starts_with("127.")) || host == "[::1]" || host.starts_with("[::ffff:127.") ||
         host == "localhost" || host.ends_with(".localhost");
}

}  // namespace

ProxyChoice read_proxy(const std::string& setting) {
  if (setting.empty()) return {};
  if (setting == "none") return {.url = ""};
  const Url url(setting);
  const std::string scheme = url.part(CURLUPART_SCHEME);
  const bool socks = scheme == "socks5" || scheme == "socks5h";
  const size_t after_scheme = setting.find("://");
  if (after_scheme == std::string::npos || (url.valid() && !socks && scheme != "http" && scheme != "https")) {
    fail("A proxy's address begins with http://, https:// or socks5://, as in http://proxy.example:8080.");
  }
  // A bare / ? or # in a password would turn its start into the host and the port, which errors show.
  if (!url.valid() || url.part(CURLUPART_PATH).size() > 1 || setting.find_first_of("?#") != std::string::npos) {
    fail(
        "A proxy's address has the form http://host:port or http://user:password@host:port. In a password, write "
        "@ as %40, / as %2F, ? as %3F, # as %23 and a space as %20.");
  }
  const std::string port = url.part(CURLUPART_PORT);
  // The "h" has the proxy look names up, which a PC behind one often cannot.
  return {.url = socks ? "socks5h" + setting.substr(after_scheme) : setting,
          .label = url.part(CURLUPART_HOST) + (port.empty() ? "" : ":" + port)};
}

ProxyChoice proxy_for(const std::string& url, const std::string& setting) {
  return read_proxy(is_loopback(Url(url).part(CURLUPART_HOST)) ? "none" : setting);
}

}  // namespace lullwork
