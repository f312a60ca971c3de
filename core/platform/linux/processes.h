// These functions read what /proc says about the running processes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

struct ProcessInfo {
  // This is false for a zombie, which has ended and only waits for its parent.
  bool running = false;
  bool is_kernel_thread = false;
  // This is the kernel's name for the process. It has at most 15 bytes, and the process may change it.
  std::string comm;
  // This is the name that a person would know the program by.
  std::string program;
  // These are all the names that the process goes by, as normalised_program_name() returns them.
  std::vector<std::string> names;
  std::vector<std::string> arguments;

  bool is_trainer() const;
};

// Both functions return an empty result if there is no such process.
ProcessInfo read_process(int64_t id);
std::string read_comm(int64_t id);

struct ProcessEntry {
  int64_t id = 0;
  // The inode changes when a process id is reused.
  uint64_t inode = 0;
};

std::vector<ProcessEntry> list_processes();
std::vector<int64_t> running_trainers();

}  // namespace lullwork
