// These functions print the results that several of the owner's administration commands share.
#pragma once

#include "app/cli/command_line.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

// Prints the controls if the user gave --json, and otherwise the text.
void print_controls(const CommonArguments& arguments, const ProjectControls& controls, const std::string& text);
void print_volunteers(const CommonArguments& arguments, const std::vector<VolunteerRecord>& volunteers);

}  // namespace lullwork
