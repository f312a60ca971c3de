// This function joins a program and its arguments into the one string that Windows passes to a new process.
#pragma once

#include "core/base/process/child_process.h"

namespace lullwork {

std::string command_line_of(const Command& command);

}  // namespace lullwork
