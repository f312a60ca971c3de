// The program `lullwork` gathers the commands, runs one, and turns an error into an exit status.
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/process/this_process.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  try {
    prepare_standard_streams();
    CommandLine line;
    // The help lists the commands in this order.
    for (const auto add :
         {add_check_command,           add_init_command,     add_serve_command,      add_project_commands,
          add_metrics_command,         add_control_commands, add_data_command,       add_invite_commands,
          add_volunteer_list_commands, add_trust_commands,   add_backup_commands,    add_rotate_key_command,
          add_export_command,          add_eval_command,     add_generate_command,   add_chat_command,
          add_merge_command,           add_sweep_command,    add_tokenize_command,   add_directory_command,
          add_volunteer_commands,      add_gpus_command,     add_completions_command}) {
      add(line);
    }
    return line.run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "lullwork: " << printable(error.what()) << '\n';
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
