#include "core/owner/host/hosted_project.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/lan_address.h"

namespace lullwork {
namespace {

constexpr const char* address_name = "address.json";
constexpr int address_version = 1;

std::string invite_origin(const HostOptions& options, uint16_t port) {
  if (!options.public_url.empty()) return parse_origin(options.public_url);
  std::string host = options.server.host;
  // The invite holds a numeric address, because other PCs often cannot resolve this PC's host name.
  if (host == "0.0.0.0" || host == "::") host = lan_address(network_interfaces()).value_or("127.0.0.1");
  return host.find(':') == std::string::npos ? formatted("https://{}:{}", host, port)
                                             : formatted("https://[{}]:{}", host, port);
}

void save_origin(const Path& folder, const std::string& origin) {
  write_file_durably(folder / address_name, to_text({{"version", address_version}, {"origin", origin}}));
}

ProjectSetup setup_for(const ProjectFolder& project, const HostOptions& options, const Log& log) {
  ProjectSetup setup = project.setup(log);
  if (!options.rehearsal) return setup;
  // A rehearsal's volunteers all run on this PC. There are as many as the owner asked for, with new keys each time.
  setup.seats.seats = max_seats;
  setup.bucket = {};
  return setup;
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

std::optional<std::string> last_served_origin(const Path& folder) {
  const Path file = folder / address_name;
  if (!std::filesystem::exists(file)) return std::nullopt;
  try {
    const Json json = parse_json_object(read_file(file), "address");
    require_version("address", integer_field(json, "version"), address_version);
    return parse_origin(text_field(json, "origin", 300));
  } catch (const Error& error) {
    fail("Cannot use {}. {} Serving the project writes it anew.", file.string(), error.what());
  }
}

HostedProject::HostedProject(const ProjectFolder& project, const HostOptions& options, const Log& log)
    : HostedProject(project, setup_for(project, options, log), options) {}

HostedProject::HostedProject(const ProjectFolder& project, const ProjectSetup& setup, const HostOptions& options)
    : folder_(project.path()),
      lock_(folder_),
      service_(setup, options.server),
      invite_(setup.key_chain.invite_at(invite_origin(options, service_.port()))),
      watcher_(project, service_, setup.log) {
  service_.set_invite_link(invite_.link());
  if (!options.rehearsal) save_origin(folder_, invite_.origin);
}

void HostedProject::move_invite(const std::string& origin) {
  if (origin == invite_.origin) return;
  save_origin(folder_, origin);
  invite_.origin = origin;
  service_.set_invite_link(invite_.link());
}

}  // namespace lullwork
