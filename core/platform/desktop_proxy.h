// The proxy that was set by hand in the desktop's settings.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// As a URL, or empty. Each system has its own.
std::string desktop_proxy();

// Empty without a host. People type a scheme into the host's field too, and that one is kept.
std::string proxy_url(std::string scheme, std::string_view host, std::string_view port, std::string_view login = "");

}  // namespace lullwork
