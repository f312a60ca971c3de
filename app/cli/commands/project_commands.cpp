// The commands `rehearse`, `status` and `page` try a project out on this PC and show its progress.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/device_arguments.h"
#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/progress_bar.h"
#include "app/cli/output/results.h"
#include "app/cli/output/status_text.h"
#include "core/base/process/this_process.h"
#include "core/owner/demo/rehearsal.h"
#include "core/owner/host/static_page.h"
#include "core/platform/tested_device.h"

namespace lullwork {
namespace {

struct RehearseArguments : FolderArguments {
  std::optional<int64_t> volunteers;
  bool window = false;
  std::string device = "auto";
};

struct PageArguments : FolderArguments {
  std::string out;
  std::string link;
};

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
  print_result(arguments, json, page.file.string());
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

void status_command(const ProjectArguments& arguments) {
  print_status(status_of(arguments.project, arguments.key_file), arguments.json);
}

}  // namespace

void add_project_commands(CommandLine& line) {
  line.add("rehearse", "Train a project to its end with volunteers on this PC.", "rehearse poems --volunteers 4",
           rehearse_command, [](CommandOptions& command, RehearseArguments& arguments) {
             declare_folder(command, arguments);
             command.number("--volunteers N", arguments.volunteers, 1, 1 << 30,
                            "Start this many volunteers. The default is the number that the project expects.");
             command.flag("--window", arguments.window, "Let one of the volunteers be the desktop app.");
             declare_device(command, arguments.device);
           });
  line.add(
      "status", "Show how far a project has come.", "status poems --json", status_command,
      [](CommandOptions& command, ProjectArguments& arguments) {
        command.text("PROJECT", arguments.project, "Name the project by its folder or by an invite link.").required();
        command.text("--key FILE", arguments.key_file,
                     "Read an invite-only project's full status with its project.key, or with a member's identity.");
      });
  line.add("page", "Write a project's public page as a static file.", "page poems public/index.html", page_command,
           [](CommandOptions& command, PageArguments& arguments) {
             declare_folder(command, arguments);
             command.text("OUT", arguments.out, "Write this .html file, or index.html in this folder.").required();
             command.text("--link LINK", arguments.link,
                          "Show this invite on the page. The default is the link that was served last.");
           });
}

}  // namespace lullwork
