// The running process's place in its operating system.
#pragma once

#include <stop_token>

#include "core/base/files/files.h"

namespace lullwork {

// Lullwork's programs find each other by lying in one folder.
Path sibling_program(std::string_view name);

// Where this user's own Lullwork data belongs.
Path user_data_folder();

// The cores that this process may use.
int usable_cores();

std::string host_name();

// Tells apart PCs of the same name. Empty where the system has none. Never send it as it is.
std::string machine_id();

// Makes them carry UTF-8 and every byte unchanged, as they do anyway outside Windows. Call it first.
void prepare_standard_streams();
bool stderr_is_terminal();

// Lets everything else on the PC go first, and is the first to be ended if memory runs out. Threads started later
// inherit it.
void lower_priority();

// Most systems allow a process 1,024 until it asks for more.
void allow_many_open_files();

// Each step of training would otherwise get its tensors' pages from the system again.
void keep_free_memory();
// The allocator would otherwise keep what large tensors once took.
void give_back_free_memory();

// From now on, Ctrl-C or a request to terminate stops the token instead of the process. A second one ends it.
std::stop_token stop_on_signal();

// Ctrl-Z prints the text instead of suspending the process, whose children would go on unwatched.
void refuse_suspension(const std::string& text);

// Treats the end of standard input as a request to terminate: that is how a child learns that its parent is gone.
void terminate_when_stdin_ends();

}  // namespace lullwork
