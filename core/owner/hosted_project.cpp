#include "core/owner/hosted_project.h"

#include <charconv>

#include "core/base/this_process.h"

namespace lullwork {
namespace {

std::string origin_of(const HostOptions& options, uint16_t port) {
  if (!options.public_url.empty()) return parse_origin(options.public_url);
  const std::string& host = options.server.host;
  if (host == "0.0.0.0" || host == "::") return formatted("https://{}:{}", host_name(), port);
  return host.find(':') == std::string::npos ? formatted("https://{}:{}", host, port)
                                             : formatted("https://[{}]:{}", host, port);
}

}  // namespace

void set_listen_address(ServerOptions& options, std::string_view address) {
  const size_t colon = address.rfind(':');
  const char* const end = address.data() + address.size();
  if (colon == 0 || colon == std::string_view::npos ||
      std::from_chars(address.data() + colon + 1, end, options.port) != std::from_chars_result{end, std::errc()}) {
    fail<UsageError>("\"{}\" is not HOST:PORT. For example, 0.0.0.0:7355 listens on every network.", address);
  }
  const bool bracketed = address.starts_with('[') && address[colon - 1] == ']';
  options.host = bracketed ? address.substr(1, colon - 2) : address.substr(0, colon);
}

HostedProject::HostedProject(const ProjectFolder& project, const HostOptions& options, const Log& log)
    : HostedProject(project.path(), project.setup(log), options) {}

HostedProject::HostedProject(const Path& folder, const ProjectSetup& setup, const HostOptions& options)
    : lock_(folder),
      service_(setup, options.server),
      invite_{origin_of(options, service_.port()), setup.key.public_key()} {}

}  // namespace lullwork
