// pause, resume, extend, backup and restore.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/administered_project.h"
#include "app/cli/commands.h"
#include "app/cli/progress_bar.h"
#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/owner/admin/backup.h"

namespace lullwork {
namespace {

struct PauseArguments : ProjectArguments {
  std::string reason;
};

struct ExtendArguments : ProjectArguments {
  std::optional<int64_t> tokens;
};

struct BackupArguments : CommonArguments {
  std::string folder;
  std::string backup;
};

void pause_command(const PauseArguments& arguments) {
  const Controls controls = administer(arguments).pause(arguments.reason);
  print_controls(controls, arguments.json,
                 controls.state == "finished"
                     ? "The project is finished. If you extend it, it will wait until you resume it."
                     : "Paused. No new units go out, and those under way still earn.");
}

void resume_command(const ProjectArguments& arguments) {
  const Controls controls = administer(arguments).resume();
  print_controls(controls, arguments.json,
                 controls.state == "finished" ? "The project is finished. To train on, see lullwork extend."
                                              : "Resumed. Units go out whenever the project is served.");
}

void extend_command(const ExtendArguments& arguments) {
  const Controls controls = administer(arguments).extend(arguments.tokens.value_or(0));
  print_controls(controls, arguments.json,
                 formatted("The target is now {} tokens in {} rounds, of which {} are done.{}",
                           with_commas(controls.target_tokens), with_commas(controls.rounds),
                           with_commas(controls.round), controls.paused ? " The project is paused." : ""));
}

void backup_command(const BackupArguments& arguments) {
  BackupSummary made;
  {
    ProgressBar bar;
    made = back_up_project(
        arguments.folder, arguments.backup, [&](double done) { bar.show(done, "copying"); }, stop_on_signal());
  }
  std::cerr << "The backup holds the project's key: whoever has it can act as the owner.\n";
  std::cout << (arguments.json ? to_text({{"file", made.file.string()}, {"files", made.files}, {"bytes", made.bytes}})
                               : formatted("Wrote {} ({}).", made.file.string(), as_size(made.bytes)))
            << '\n';
}

void restore_command(const BackupArguments& arguments) {
  RestoreSummary restored;
  {
    ProgressBar bar;
    restored = restore_project(
        arguments.backup, arguments.folder, [&](double done) { bar.show(done, "checking and copying"); },
        stop_on_signal());
  }
  const std::string file = restored.backup.file.string();
  const Json document = {
      {"folder", arguments.folder}, {"file", file}, {"files", restored.backup.files}, {"epoch", restored.epoch}};
  std::cout << (arguments.json ? to_text(document)
                               : formatted("Restored {} to {}. Serve it at the old address, and volunteers follow it.",
                                           file, arguments.folder))
            << '\n';
}

}  // namespace

void print_controls(const Controls& controls, bool json, const std::string& sentence) {
  const Json document = {{"state", controls.state},
                         {"paused", controls.paused},
                         {"invite_only", controls.invite_only},
                         {"round", controls.round},
                         {"rounds", controls.rounds},
                         {"target_tokens", controls.target_tokens},
                         {"kept_rounds", controls.kept_rounds},
                         {"undone_rounds", controls.undone_rounds}};
  std::cout << (json ? to_text(document) : sentence) << '\n';
}

void declare_project(CommandOptions& command, ProjectArguments& arguments) {
  command.text("PROJECT", arguments.project, "A project folder, or an invite link with --key").required();
  command.text("--key FILE", arguments.key_file, "With a link: a copy of the folder's project.key");
}

Administration administer(const ProjectArguments& arguments) {
  const std::string& project = arguments.project;
  if (!looks_like_link(project)) {
    if (!arguments.key_file.empty()) fail<UsageError>("--key goes with a link. A project's folder has its own key.");
    return Administration(Path(project));
  }
  if (arguments.key_file.empty())
    fail<UsageError>("A link is not enough to administer a project. Add --key FILE, a copy of its project.key.");
  return {parse_invite(project), arguments.key_file};
}

void add_admin_commands(CommandLine& line) {
  line.add("pause", "Hand out no new units for now", "pause poems --reason 'Back on Monday'", pause_command,
           [](CommandOptions& command, PauseArguments& arguments) {
             declare_project(command, arguments);
             command.text("--reason TEXT", arguments.reason, "Shown to volunteers");
           });
  line.add("resume", "End a pause", "resume poems", resume_command, declare_project);
  line.add("extend", "Train on more tokens than planned, even after the end", "extend poems --tokens 1000000",
           extend_command, [](CommandOptions& command, ExtendArguments& arguments) {
             declare_project(command, arguments);
             command.number("--tokens N", arguments.tokens, 1, max_project_tokens, "How many more").required();
           });
  add_people_commands(line);
  add_trust_commands(line);
  line.add("backup", "Copy a project into one private file, even while it is served",
           "backup poems /media/stick/backups/", backup_command,
           [](CommandOptions& command, BackupArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
             command.text("TARGET", arguments.backup, "A new file, or a folder for a file with the date").required();
           });
  line.add("restore", "Check a backup, and make a project folder of it", "restore poems.lullwork-backup poems",
           restore_command, [](CommandOptions& command, BackupArguments& arguments) {
             command.text("BACKUP", arguments.backup, "Its file, or a folder that holds no other backup").required();
             command.text("DIR", arguments.folder, "A new or empty folder").required();
           });
}

}  // namespace lullwork
