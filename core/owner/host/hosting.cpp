#include "core/owner/host/hosting.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

// People type a bare name or number. The port that a router forwards is then this PC's own.
std::string public_url_of(const Hosting& hosting) {
  const std::string typed(trimmed(hosting.address, " /"));
  if (typed.empty()) fail("Give the public address, such as poems.example or 203.0.113.7.");
  if (hosting.port == 0) fail("A public address needs a port of your choice.");
  if (typed.find("://") != std::string::npos) return parse_origin(typed);
  const bool has_port = typed.find(':') != std::string::npos && !typed.ends_with(']');
  const std::string origin = parse_origin("https://" + typed);
  return has_port || hosting.way == Way::proxy ? origin : formatted("{}:{}", origin, hosting.port);
}

}  // namespace

HostOptions host_options(const Hosting& hosting) {
  HostOptions options{
      .server = {.port = hosting.port, .trainer = {.threads = std::max(1, usable_cores() / 2), .background = true}}};
  const bool is_public = hosting.reach == Reach::anybody;
  if (hosting.reach == Reach::this_network || (is_public && hosting.way == Way::router))
    options.server.host = "0.0.0.0";
  if (is_public) options.public_url = public_url_of(hosting);
  options.server.plain_http = is_public && hosting.way == Way::proxy;
  return options;
}

}  // namespace lullwork
