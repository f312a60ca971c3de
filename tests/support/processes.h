// Looks at running processes through /proc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

// Those that have not ended.
std::vector<int64_t> children_of(int64_t parent);

// The volunteer's trainers that this process has started and that have not ended. A server's own are left out.
std::vector<int64_t> trainers_of(int64_t parent);

// A process that has ended but has not been waited for holds no memory, and counts as ended.
bool has_ended(int64_t process);

// A file of the process's folder. Empty once the process is gone.
std::string process_file(int64_t process, const std::string& name);

// The number after "label:" in such a file.
int64_t process_figure(int64_t process, const std::string& name, const std::string& label);

// Field N of its `stat` file, counted as the manual does.
int64_t process_stat(int64_t process, int field);

}  // namespace lullwork
