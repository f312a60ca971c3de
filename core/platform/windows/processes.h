// The running programs, as Task Manager lists them. No process is opened for that.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace lullwork {

// Id -> the name of its file, such as "game.exe".
using ProcessNames = std::map<int64_t, std::string>;

ProcessNames list_processes();

// This process, or a trainer.
bool is_ours(int64_t id, const std::string& name);

}  // namespace lullwork
