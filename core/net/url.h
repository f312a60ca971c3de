// All of Lullwork reads URLs through this class. It asks libcurl, so a URL means here what it means when it is fetched.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

class Url {
 public:
  // These are views of a URL's text exactly as it was written. libcurl normalises what it reads, which must not happen
  // to an address that is signed, stored or shown in an invite link.
  struct Parts {
    // This is the text before "://". There is none if the text lacks that separator.
    std::optional<std::string_view> scheme;
    // The authority is "user:password@host:port", or whichever of those parts the text has.
    std::string_view authority;
    // The rest is the path, the query and the fragment.
    std::string_view rest;
  };

  // Splits any text, whether or not it is a valid URL.
  static Parts split(std::string_view text);
  // Returns the host of a URL, a "host:port" or a bare address, which need not be valid. The host is in lower case, and
  // has no brackets, no IPv6 zone and no final dot.
  static std::string bare_host_of(std::string_view address);

  // A valid URL has a scheme, which may be any. All parts of an invalid URL are empty.
  explicit Url(const std::string& text);

  bool is_valid() const { return !scheme_.empty(); }
  // The scheme and the host are in lower case. A numeric host has its usual spelling, with brackets for IPv6.
  const std::string& scheme() const { return scheme_; }
  const std::string& host() const { return host_; }
  // Returns nothing unless the URL names a port.
  std::optional<uint16_t> port() const { return port_; }
  // The path of a valid URL is at least "/".
  const std::string& path() const { return path_; }

  // Returns "host:port", or only the host if the URL names no port.
  std::string host_and_port() const;
  // Returns "https://host:port", without the port if it is the scheme's default. An origin holds neither a password nor
  // a signature, so it is safe to show. It is empty unless the scheme is http or https.
  std::string origin() const;
  bool is_loopback() const;

 private:
  std::string scheme_;
  std::string host_;
  std::optional<uint16_t> port_;
  std::string path_;
};

}  // namespace lullwork
