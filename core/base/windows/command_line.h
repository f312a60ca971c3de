// A program and its arguments as the one string that Windows passes.
#pragma once

#include "core/base/process/child_process.h"

namespace lullwork {

std::string command_line_of(const Command& command);

}  // namespace lullwork
