// These functions ask the operating system about the running process, and change how it treats the process.
#pragma once

#include <stop_token>

#include "core/base/files/files.h"

namespace lullwork {

// Returns the path of another of Lullwork's programs, which all lie in one folder.
Path sibling_program(std::string_view name);

// Returns the folder in which this user's Lullwork data belongs.
Path user_data_folder();

// Returns how many cores this process may use.
int usable_cores();

std::string host_name();

// Returns an id that tells apart PCs of the same name, or an empty string if the system has none. Never send it as it
// is.
std::string machine_id();

// Makes the standard streams carry UTF-8 and leave every byte unchanged, as they do anyway outside Windows. Call it
// first in main().
void prepare_standard_streams();
bool stderr_is_terminal();

// Gives this process the lowest CPU and disk priority, and makes it the first to be killed if memory runs out. Threads
// that start later inherit the priority.
void lower_priority();

// Raises the limit on open files, which is 1,024 on most systems until a process asks for more.
void allow_many_open_files();

// Makes the allocator keep freed memory. Each training step would otherwise get its tensors' pages from the system
// again.
void keep_free_memory();
// Returns freed memory to the system. The allocator would otherwise keep what large tensors once took.
void give_back_free_memory();

// After this call, Ctrl-C or a request to terminate stops the token instead of the process. A second such request ends
// the process.
std::stop_token stop_on_signal();

// Makes Ctrl-Z print the text instead of suspending the process, whose children would go on unwatched.
void refuse_suspension(const std::string& text);

// Treats the end of standard input as a request to terminate: that is how a child learns that its parent is gone.
void terminate_when_stdin_ends();

}  // namespace lullwork
