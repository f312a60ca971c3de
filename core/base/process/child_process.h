// A ChildProcess exchanges lines of text with its parent, and never outlives the object that owns it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files/files.h"

namespace lullwork {

struct Command {
  Path program;
  std::vector<std::string> arguments;
  // These variables are added to the parent's environment.
  std::map<std::string, std::string> environment;
  // If this is false, the child writes to the parent's standard error.
  bool read_stderr_too = false;
};

class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);
  // Kills the child and waits for it, so that its memory is free on return.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // Returns false if the child is gone.
  bool write_line(std::string line) const;
  // Returns nothing if the time ran out or the child's output has ended.
  std::optional<std::string> read_line(double timeout_seconds);
  bool output_ended() const { return output_ended_ && unread_.empty(); }

  // Asks the child to end, as Ctrl-C does, so that it can clean up first.
  void ask_to_stop() const;
  // Ends the child at once. Unlike the other functions, any thread may call it.
  void kill() const;
  // Returns the exit status, or 128 plus the signal that ended the child. Returns nothing if the child still runs when
  // the time is up.
  std::optional<int> wait(double timeout_seconds);
  int64_t id() const { return id_; }

 private:
  struct Handles;

  // Appends the child's output to `unread_`, or notes that the output has ended. Returns false if the time ran out.
  bool receive(double timeout_seconds);

  int64_t id_ = 0;
  std::shared_ptr<Handles> handles_;
  std::string unread_;
  bool output_ended_ = false;
  // This mutex keeps kill() from signalling a child that has been reaped, whose id may be another process's by then.
  mutable std::mutex reaping_;
  std::optional<int> exit_status_;
};

// Returns true if this status from ChildProcess::wait() means that the child was told to end, and did not crash or
// fail.
bool was_killed(int exit_status);

}  // namespace lullwork
