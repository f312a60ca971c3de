// The commands `backup` and `restore` copy a project into one file and back.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/progress_bar.h"
#include "app/cli/output/results.h"
#include "core/base/process/this_process.h"
#include "core/owner/admin/backup.h"

namespace lullwork {
namespace {

struct BackupArguments : FolderArguments {
  std::string backup;
};

void backup_command(const BackupArguments& arguments) {
  BackupSummary made;
  {
    ProgressBar bar;
    made = back_up_project(
        arguments.folder, arguments.backup, [&](double done) { bar.show(done, "copying"); }, stop_on_signal());
  }
  std::cerr << "The backup holds the project's key: whoever has it can act as the owner.\n";
  print_result(arguments, {{"file", made.file.string()}, {"files", made.files}, {"bytes", made.bytes}},
               formatted("Wrote {} ({}).", made.file.string(), as_size(made.bytes)));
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
  print_result(
      arguments, document,
      formatted("Restored {} to {}. Serve it at the old address, and volunteers follow it.", file, arguments.folder));
}

}  // namespace

void add_backup_commands(CommandLine& line) {
  line.add("backup", "Copy a project into one private file, even while it is served.",
           "backup poems /media/stick/backups/", backup_command,
           [](CommandOptions& command, BackupArguments& arguments) {
             declare_folder(command, arguments);
             command
                 .text("TARGET", arguments.backup,
                       "Write this new file, or a file with the date in its name in this folder.")
                 .required();
           });
  line.add("restore", "Check a backup, and make a project folder from it.", "restore poems.lullwork-backup poems",
           restore_command, [](CommandOptions& command, BackupArguments& arguments) {
             command.text("BACKUP", arguments.backup, "Read this file, or the only backup in this folder.").required();
             command.text("DIR", arguments.folder, "Restore the project into this new or empty folder.").required();
           });
}

}  // namespace lullwork
