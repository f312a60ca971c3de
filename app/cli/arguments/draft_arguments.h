// These are the arguments that choose a new project's data, model and settings.
#pragma once

#include "app/cli/command_line.h"
#include "core/owner/create/draft.h"

namespace lullwork {

// Declares --field and --encoding, which every command that reads data has.
void declare_read_options(CommandOptions& command, ReadOptions& options);

// Splits KEY=VALUE.
Overrides::value_type parse_assignment(const std::string& assignment);

void declare_reward(CommandOptions& command, Overrides& settings);
void declare_chat_template(CommandOptions& command, std::string& name);

struct DraftArguments : CommonArguments {
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  std::string model = NewProject().model;
  std::vector<std::string> parents;
  std::string tokenizer;
  std::string chat_template;
  // These come from --set, and from the options that are short for a setting.
  Overrides settings;
  ReadOptions read_options;
  std::vector<double> weights;

  void declare(CommandOptions& command);
  void declare_setting(CommandOptions& command, const std::string& option, const char* key, const std::string& help);
  NewProject request(const Path& folder) const;
};

}  // namespace lullwork
