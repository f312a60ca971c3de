// These functions add the commands of `lullwork`, and each is in the file of its name in commands/. A command prints
// its result on standard output, and everything else on standard error.
#pragma once

#include "app/cli/command_line.h"

namespace lullwork {

void add_check_command(CommandLine& line);
void add_init_command(CommandLine& line);
void add_serve_command(CommandLine& line);
void add_project_commands(CommandLine& line);
void add_control_commands(CommandLine& line);
void add_data_command(CommandLine& line);
void add_metrics_command(CommandLine& line);
void add_invite_commands(CommandLine& line);
void add_volunteer_list_commands(CommandLine& line);
void add_trust_commands(CommandLine& line);
void add_backup_commands(CommandLine& line);
void add_rotate_key_command(CommandLine& line);
void add_export_command(CommandLine& line);
void add_eval_command(CommandLine& line);
void add_generate_command(CommandLine& line);
void add_chat_command(CommandLine& line);
void add_directory_command(CommandLine& line);
void add_merge_command(CommandLine& line);
void add_sweep_command(CommandLine& line);
void add_tokenize_command(CommandLine& line);
void add_volunteer_commands(CommandLine& line);
void add_gpus_command(CommandLine& line);
void add_completions_command(CommandLine& line);

}  // namespace lullwork
