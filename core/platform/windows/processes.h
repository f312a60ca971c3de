// These functions list the running programs as Task Manager does, without opening any process.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace lullwork {

// This maps each process id to the name of its file, such as "game.exe".
using ProcessNames = std::map<int64_t, std::string>;

ProcessNames list_processes();

// Returns true for this process and for a trainer.
bool is_ours(int64_t id, const std::string& name);

}  // namespace lullwork
