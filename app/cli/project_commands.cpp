// init, serve, rehearse and status.
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/progress_bar.h"
#include "core/base/json.h"
#include "core/base/this_process.h"
#include "core/owner/create_project.h"
#include "core/owner/hosted_project.h"
#include "core/owner/rehearsal.h"
#include "core/platform/devices.h"
#include "core/volunteer/project_client.h"

namespace lullwork {
namespace {

Overrides overrides_of(const Arguments& arguments) {
  Path folder = std::filesystem::absolute(arguments.subject.empty() ? "." : arguments.subject).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  Overrides overrides = {{"name", printable(folder.filename().string().substr(0, 64))}};
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) fail<UsageError>("--set takes KEY=VALUE, not \"{}\".", setting);
    overrides.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return overrides;
}

// The server's trainer works beside volunteers, often on the same PC, so it leaves them half the cores.
TrainerOptions server_trainer(const Arguments& arguments) {
  return {.gpu_uuid = find_device(arguments.server_device).gpu_uuid(), .threads = std::max(1, usable_cores() / 2)};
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

}  // namespace

void init_command(const Arguments& arguments) {
  const NewProject project{arguments.subject,
                           {arguments.data.begin(), arguments.data.end()},
                           {arguments.held_out.begin(), arguments.held_out.end()},
                           settings_from(arguments.preset, overrides_of(arguments))};
  const CorpusSize size = create_project(project, log_to_stderr, stop_on_signal());
  const ProjectStatus status = ProjectFolder(project.folder).status();
  if (const int64_t passes = status.target_tokens / size.training_tokens; passes > 4) {
    log_to_stderr(formatted(
        "The model will read this text {} times, and may learn it by heart. Add text, or lower --tokens.", passes));
  }
  if (arguments.json) {
    std::cout << to_text({{"folder", arguments.subject},
                          {"parameters", status.parameters},
                          {"rounds", status.rounds},
                          {"target_tokens", status.target_tokens},
                          {"training_tokens", size.training_tokens},
                          {"held_out_tokens", size.held_out_tokens}})
              << '\n';
    return;
  }
  std::cout << formatted("Made {}: {} weights, to be trained on {} tokens in {} rounds.\n", arguments.subject,
                         with_commas(status.parameters), with_commas(status.target_tokens), status.rounds)
            << formatted("The text has {} tokens to train on, which volunteers can read, and {} held out.\n",
                         with_commas(size.training_tokens), with_commas(size.held_out_tokens))
            << "Next: lullwork rehearse trains it on this PC, and lullwork serve opens it to volunteers.\n";
}

void serve_command(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  HostOptions options{.server = {.trainer = server_trainer(arguments)}};
  set_listen_address(options.server, arguments.listen);
  try {
    if (!arguments.public_url.empty()) options.public_url = parse_origin(arguments.public_url);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const ProjectFolder project(arguments.subject);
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

void rehearse_command(const Arguments& arguments) {
  const ProjectFolder project(arguments.subject);
  RehearsalOptions options{arguments.volunteers, find_device(arguments.device).id, arguments.window,
                           server_trainer(arguments)};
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

void status_command(const Arguments& arguments) {
  const bool is_link =
      arguments.subject.find("://") != std::string::npos || arguments.subject.find("#key=") != std::string::npos;
  print_status(is_link ? ProjectClient(parse_invite(arguments.subject), curl_transport).status()
                       : ProjectFolder(arguments.subject).status(),
               arguments.json);
}

}  // namespace lullwork
