// serve, rehearse and status.
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/progress_bar.h"
#include "core/base/json.h"
#include "core/base/this_process.h"
#include "core/owner/hosted_project.h"
#include "core/owner/rehearsal.h"
#include "core/platform/devices.h"
#include "core/volunteer/project_client.h"

namespace lullwork {
namespace {

struct ServeArguments : CommonArguments {
  std::string folder;
  std::string listen = "127.0.0.1:7355";
  std::string public_url;
  std::string device = "cpu";
};

struct RehearseArguments : CommonArguments {
  std::string folder;
  std::optional<int64_t> volunteers;
  bool window = false;
  std::string device = "auto";
};

struct StatusArguments : CommonArguments {
  std::string project;
};

// The server's trainer works beside volunteers, often on the same PC, so it leaves them half the cores.
TrainerOptions server_trainer(const std::string& device) {
  return {.gpu_uuid = find_device(device).gpu_uuid(), .threads = std::max(1, usable_cores() / 2)};
}

// Further lines of the text are indented like the first.
void print_if_any(std::string_view label, const std::string& text) {
  if (text.empty()) return;
  std::cout << formatted("  {:<15}", label);
  for (const char letter : printable(text)) std::cout << letter << std::string(letter == '\n' ? 17 : 0, ' ');
  std::cout << '\n';
}

void print_costs(const Costs& costs) {
  std::cout << formatted("  To volunteer   {} of GPU memory, {} of disk, and a first download of {}\n",
                         as_size(costs.gpu_memory_bytes), as_size(costs.disk_bytes),
                         as_size(costs.first_download_bytes))
            << formatted("                 about {} an hour, {} {:.1f} s\n", as_size(costs.bytes_per_hour),
                         costs.round_measured ? "since recent rounds took" : "if a round takes", costs.round_seconds);
}

void print_status(const ProjectStatus& status, bool json) {
  if (json) {
    std::cout << status_as_json(status) << '\n';
    return;
  }
  std::cout << printable(formatted("{}: {}, round {} of {}\n", status.name, status.state, status.round, status.rounds));
  print_if_any("Owner", status.about.owner);
  print_if_any("About", status.about.description);
  print_if_any("Licence", status.about.licence);
  std::cout << formatted("  Model          {} weights\n", with_commas(status.parameters))
            << formatted("  Tokens         {} of {}\n", with_commas(status.tokens), with_commas(status.target_tokens));
  if (!status.loss() && status.round > 1) std::cout << "  Held-out loss  not finite: the model has diverged\n";
  if (const std::optional<double> latest = status.loss()) {
    const double loss = *latest;
    std::cout << formatted("  Held-out loss  {:.3f} before, {:.3f} {} ({:.3f} bits a byte)\n",
                           status.curve.front().loss, loss, status.finished() ? "after" : "now",
                           bits_per_byte(loss, status.bytes_per_token));
  }
  std::cout << formatted("  Volunteers     {}, who earned {} tokens\n", status.volunteers,
                         with_commas(status.credited_tokens))
            << formatted("  Results        {} accepted, {} rejected\n", status.accepted, status.rejected)
            << formatted("  Traffic        {} bytes up, {} down\n", with_commas(status.bytes_up),
                         with_commas(status.bytes_down));
  print_costs(status.costs);
  print_if_any("It writes", status.sample);
}

void serve_command(const ServeArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  HostOptions options{.server = {.trainer = server_trainer(arguments.device)}};
  set_listen_address(options.server, arguments.listen);
  try {
    if (!arguments.public_url.empty()) options.public_url = parse_origin(arguments.public_url);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const ProjectFolder project(arguments.folder);
  HostedProject host(project, options, log_to_stderr);
  log_to_stderr(formatted("Serving \"{}\" on {}:{}. Ctrl-C stops it, and it resumes where it was.",
                          project.settings().name, options.server.host, host.service().port()));
  if (host.invite().origin.starts_with("https://127.")) {
    log_to_stderr("Only this PC can reach the invite. To open it to others, see --listen and --public-url.");
  }
  const std::string link = host.invite().link();
  std::cout << (arguments.json ? to_text({{"link", link}}) : link) << '\n' << std::flush;
  while (sleep_for(0.5, stop)) host.service().require_healthy();
}

void rehearse_command(const RehearseArguments& arguments) {
  const ProjectFolder project(arguments.folder);
  RehearsalOptions options{static_cast<int>(arguments.volunteers.value_or(0)), find_device(arguments.device).id,
                           arguments.window, server_trainer("cpu")};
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
  const bool is_link =
      arguments.project.find("://") != std::string::npos || arguments.project.find("#key=") != std::string::npos;
  print_status(is_link ? ProjectClient(parse_invite(arguments.project), curl_transport).status()
                       : ProjectFolder(arguments.project).status(),
               arguments.json);
}

}  // namespace

void add_project_commands(CommandLine& line) {
  line.add("serve", "Serve a project to volunteers, and print its invite link",
           "serve poems --listen 0.0.0.0:7355 --public-url https://poems.example:7355", serve_command,
           [](CommandOptions& command, ServeArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
             command.text("--listen HOST:PORT", arguments.listen, "Port 0 picks a free one");
             command.text("--public-url URL", arguments.public_url, "The address to put in the invite");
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
           });
}

}  // namespace lullwork
