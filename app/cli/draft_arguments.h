// The options that say what is trained on what, for the commands that draft a project.
#pragma once

#include "app/cli/command_line.h"
#include "core/owner/create/draft.h"

namespace lullwork {

// --field and --encoding, for every command that reads data.
void declare_read_options(CommandOptions& command, ReadOptions& options);

struct DraftArguments : CommonArguments {
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  std::string model = NewProject().model;
  std::vector<std::string> parents;
  std::string tokenizer;
  std::string chat_template;
  // From --set and from the flags that stand for one.
  Overrides settings;
  ReadOptions reading;

  void declare(CommandOptions& command);
  void declare_setting(CommandOptions& command, const std::string& option, const char* key, const std::string& help);
  NewProject request(const Path& folder) const;
};

}  // namespace lullwork
