// serve, rehearse, status and page.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "app/cli/progress_bar.h"
#include "app/cli/project_status.h"
#include "app/cli/status_text.h"
#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/net/reach.h"
#include "core/owner/demo/rehearsal.h"
#include "core/owner/host/hosted_project.h"
#include "core/owner/host/static_page.h"
#include "core/platform/tested_device.h"
#include "core/protocol/invite_message.h"

namespace lullwork {
namespace {

struct ServeArguments : CommonArguments {
  std::string folder;
  std::string listen = "127.0.0.1:7355";
  std::string public_url;
  std::string certificate;
  std::string certificate_key;
  bool plain_http = false;
  std::string device = "cpu";
};

struct RehearseArguments : CommonArguments {
  std::string folder;
  std::optional<int64_t> volunteers;
  bool window = false;
  std::string device = "auto";
};

struct StatusArguments : CommonArguments {
  std::string key_file;
  std::string project;
};

struct PageArguments : CommonArguments {
  std::string folder;
  std::string out;
  std::string link;
};

// The server's trainer works beside volunteers, often on the same PC, so it leaves them half the cores.
TrainerOptions server_trainer(const std::string& device) {
  return find_tested_device(device, {.threads = std::max(1, usable_cores() / 2)}, log_to_stderr).options;
}

HostOptions host_options(const ServeArguments& arguments) {
  HostOptions options{.server = {.trainer = server_trainer(arguments.device), .plain_http = arguments.plain_http}};
  set_listen_address(options.server, arguments.listen);
  try {
    if (!arguments.public_url.empty()) options.public_url = parse_origin(arguments.public_url);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  if (arguments.plain_http && arguments.public_url.empty())
    fail<UsageError>("--plain-http needs --public-url: the https:// address of the proxy or tunnel in front.");
  if (arguments.certificate.empty() != arguments.certificate_key.empty())
    fail<UsageError>("--certificate and --certificate-key go together. If one file holds both, name it twice.");
  if (!arguments.certificate.empty()) options.server.certificate = {arguments.certificate, arguments.certificate_key};
  return options;
}

std::string who_can_reach(Reach reach, const ServerOptions& server, uint16_t port) {
  const bool every_network = server.host == "0.0.0.0" || server.host == "::";
  if (reach == Reach::this_pc) {
    return every_network
               ? "Only this PC can reach the invite. To open it to others, name their way here with --public-url."
               : formatted(
                     "Only this PC can reach the invite. To open it to your network, add --listen "
                     "0.0.0.0:{}. To open it to anybody, see {}.",
                     port, manual_page("hosting"));
  }
  const std::string who = reach == Reach::anybody ? "Anybody" : "Anybody on this network";
  const std::string warning = "Whoever joins can read the training data.";
  if (server.host.starts_with("127.") || server.host == "::1" || server.host == "localhost") {
    return formatted(
        "{} can reach the invite, if a proxy or a tunnel on this PC leads to port {}. Without one, add "
        "--listen 0.0.0.0:{}. {}",
        who, port, port, warning);
  }
  if (reach == Reach::anybody)
    return formatted("{} can reach the invite, if the router and the firewall lead to TCP port {}. {}", who, port,
                     warning);
  return formatted(
      "{} can reach the invite, if the firewall allows TCP port {}. {} To open it to the internet, forward "
      "that port or use a tunnel, and add --public-url: see {}.",
      who, port, warning, manual_page("hosting"));
}

void serve_command(const ServeArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const HostOptions options = host_options(arguments);
  const ProjectFolder project(arguments.folder);
  HostedProject host(project, options, log_to_stderr);
  const uint16_t port = host.service().port();
  const Reach reach = reach_of(host.invite().origin);
  const std::string page = host.invite().origin + "/";
  const bool self_made = !options.server.certificate && !options.server.plain_http;
  log_to_stderr(formatted("Serving \"{}\" on {}:{}. Ctrl-C stops it, and it resumes where it was.",
                          project.settings().name, options.server.host, port));
  log_to_stderr(who_can_reach(reach, options.server, port));
  log_to_stderr(
      formatted("Its page is {}{}", page, self_made ? " (a browser will warn of the self-made certificate)" : ""));
  const std::string link = host.invite().link();
  const std::string message = invite_message(project.description(), link);
  if (reach != Reach::this_pc && !arguments.json)
    log_to_stderr(formatted("A message for your friends:\n\n{}\n", message));
  const Json json = {
      {"link", link}, {"message", message}, {"page", page}, {"port", port}, {"reach", reach_name(reach)}};
  std::cout << (arguments.json ? to_text(json) : link) << '\n' << std::flush;
  while (sleep_for(0.5, stop)) host.service().require_healthy();
}

void page_command(const PageArguments& arguments) {
  std::optional<Invite> link;
  try {
    if (!arguments.link.empty()) link = parse_invite(arguments.link);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const ProjectFolder project(arguments.folder);
  const WrittenPage page = write_static_page(project, arguments.out, link);
  if (page.link.empty() && !project.status().finished())
    log_to_stderr("The page tells visitors to ask you for an invite. To show one, add --link.");
  const Json json = {{"file", page.file.string()}, {"link", page.link.empty() ? Json() : Json(page.link)}};
  std::cout << (arguments.json ? to_text(json) : page.file.string()) << '\n';
}

void rehearse_command(const RehearseArguments& arguments) {
  const ProjectFolder project(arguments.folder);
  RehearsalOptions options{static_cast<int>(arguments.volunteers.value_or(0)),
                           find_tested_device(arguments.device, {}, log_to_stderr).id, arguments.window,
                           server_trainer("cpu")};
  options.server_trainer.threads = 1;
  ProjectStatus last;
  {
    ProgressBar bar;
    const auto show = [&](const ProjectStatus& status) {
      const std::optional<double> latest = status.loss();
      const std::string loss = latest ? formatted(", held-out loss {:.3f}", *latest) : "";
      bar.show(status.finished()
                   ? 1
                   : std::min(0.99, static_cast<double>(status.round) / static_cast<double>(status.rounds)),
               formatted("round {} of {}{}", status.round, status.rounds, loss));
    };
    last = rehearse(project, options, show, stop_on_signal());
  }
  print_status(last, arguments.json);
}

void status_command(const StatusArguments& arguments) {
  print_status(status_of(arguments.project, arguments.key_file), arguments.json);
}

}  // namespace

void add_project_commands(CommandLine& line) {
  line.add("serve", "Serve a project to volunteers, and print its invite link",
           "serve poems --listen 0.0.0.0:7355 --public-url https://poems.example:7355", serve_command,
           [](CommandOptions& command, ServeArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
             command.text("--listen HOST:PORT", arguments.listen, "Port 0 picks a free one");
             command.text("--public-url URL", arguments.public_url, "The address to put in the invite");
             command.text("--certificate FILE", arguments.certificate,
                          "For browsers, in PEM with its chain; read again when renewed");
             command.text("--certificate-key FILE", arguments.certificate_key, "That certificate's private key");
             command.flag("--plain-http", arguments.plain_http, "For a proxy or tunnel on this PC that ends TLS")
                 .excludes("--certificate");
             command.text("--device", arguments.device, "Where the held-out loss is measured");
           });
  line.add("rehearse", "Train a project to its end with volunteers on this PC", "rehearse poems --volunteers 4",
           rehearse_command, [](CommandOptions& command, RehearseArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
             command.number("--volunteers N", arguments.volunteers, 1, 1 << 30,
                            "Default: the crowd that the project expects");
             command.flag("--window", arguments.window, "Let one of the volunteers be the desktop app");
             command.text("--device", arguments.device, device_help);
           });
  line.add("status", "Show how far a project has come", "status poems --json", status_command,
           [](CommandOptions& command, StatusArguments& arguments) {
             command.text("PROJECT", arguments.project, "A project folder or an invite link").required();
             command.text("--key FILE", arguments.key_file, "With an invite-only project's link: its project.key");
           });
  line.add("page", "Write a project's public page as a static file", "page poems public/index.html", page_command,
           [](CommandOptions& command, PageArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
             command.text("OUT", arguments.out, "An .html file, or a folder for index.html").required();
             command.text("--link LINK", arguments.link, "The invite to show. Default: the one served last");
           });
}

}  // namespace lullwork
