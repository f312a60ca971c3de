// These functions read the proxy that the user has set by hand in the desktop's settings.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Returns the proxy as a URL, or "" if there is none. Each operating system has its own implementation.
std::string desktop_proxy();

// Returns "" if the host is empty. People also type a scheme into the host's field, and such a scheme replaces "http".
std::string proxy_url(std::string scheme, std::string_view host, std::string_view port, std::string_view login = "");

}  // namespace lullwork
