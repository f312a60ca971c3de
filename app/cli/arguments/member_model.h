// A command that is given an invite link in place of a model uses the member's own copy of that project's model.
#pragma once

#include <string>

#include "app/cli/command_line.h"
#include "core/base/files/files.h"

namespace lullwork {

void declare_member_home(CommandOptions& command, std::string& home);

// Brings the copy in the home up to date, and returns its folder. If that fails, an earlier copy is used, and a line
// on standard error says why.
Path fetch_member_model(const std::string& link, const std::string& home, bool with_first_weights);

}  // namespace lullwork
