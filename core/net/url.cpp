#include "core/net/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "core/base/text/parsing.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Returns an empty string if the URL lacks the part.
std::string url_part(CURLU* url, CURLUPart which) {
  char* found = nullptr;
  if (curl_url_get(url, which, &found, 0) != CURLUE_OK) return {};
  const std::unique_ptr<char, decltype(&curl_free)> owned(found, &curl_free);
  return found;
}

}  // namespace

Url::Parts Url::split(std::string_view text) {
  constexpr std::string_view separator = "://";
  Parts parts;
  if (const size_t end = text.find(separator); end != std::string_view::npos) {
    parts.scheme = text.substr(0, end);
    text.remove_prefix(end + separator.size());
  }
  parts.authority = text.substr(0, text.find_first_of("/?#"));
  parts.rest = text.substr(parts.authority.size());
  return parts;
}

std::string Url::bare_host_of(std::string_view address) {
  std::string_view host = split(address).authority;
  host.remove_prefix(host.rfind('@') + 1);
  const bool bracketed = host.starts_with('[');
  if (bracketed || std::ranges::count(host, ':') > 1)
    return lower_case(host.substr(0, host.find_first_of("]%")).substr(bracketed ? 1 : 0));
  return lower_case(trimmed(host.substr(0, host.find(':')), "."));
}

Url::Url(const std::string& text) {
  // libcurl would stop reading at a zero byte.
  if (text.find('\0') != std::string::npos) return;
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), &curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) return;
  scheme_ = lower_case(url_part(url.get(), CURLUPART_SCHEME));
  host_ = lower_case(url_part(url.get(), CURLUPART_HOST));
  if (const std::optional<int64_t> port = parse_integer(url_part(url.get(), CURLUPART_PORT)))
    port_ = static_cast<uint16_t>(*port);
  path_ = url_part(url.get(), CURLUPART_PATH);
}

std::string Url::host_and_port() const { return port_ ? formatted("{}:{}", host_, *port_) : host_; }

std::string Url::origin() const {
  if (scheme_ != "https" && scheme_ != "http") return {};
  const int default_port = scheme_ == "https" ? 443 : 80;
  return formatted("{}://{}", scheme_, port_ == default_port ? host_ : host_and_port());
}

bool Url::is_loopback() const {
  std::string_view name = host_;
  if (name.ends_with('.')) name.remove_suffix(1);
  const bool numeric = name.find_first_not_of("0123456789.") == std::string_view::npos;
  return (numeric && name.starts_with("127.")) || name == "[::1]" || name.starts_with("[::ffff:127.") ||
         name == "localhost" || name.ends_with(".localhost");
}

}  // namespace lullwork
