// These functions inspect running processes through /proc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

// Returns the children that have not ended.
std::vector<int64_t> children_of(int64_t parent);

// Returns the volunteer's trainers that `parent` has started and that still run. A server's trainers are left out.
std::vector<int64_t> trainers_of(int64_t parent);

// A process that has ended but has not been waited for holds no memory, and counts as ended.
bool has_ended(int64_t process);

// Returns the content of /proc/PROCESS/NAME, or an empty string once the process is gone.
std::string process_file(int64_t process, const std::string& name);

// Returns the number that follows "LABEL:" in /proc/PROCESS/NAME.
int64_t process_figure(int64_t process, const std::string& name, const std::string& label);

// Returns a field of /proc/PROCESS/stat. Fields are numbered from 1, as in proc(5).
int64_t process_stat(int64_t process, int field);

}  // namespace lullwork
