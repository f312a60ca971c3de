// A child process that is spoken to in lines and never outlives its owner.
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
  // Added to this process's own.
  std::map<std::string, std::string> environment;
  // Otherwise the child writes to this process's standard error.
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
  // Nothing, if the time ran out or the output ended.
  std::optional<std::string> read_line(double timeout_seconds);
  bool output_ended() const { return output_ended_ && unread_.empty(); }

  // Like Ctrl-C: the child may tidy up.
  void ask_to_stop() const;
  // Any thread may call this one.
  void kill() const;
  // The exit status, or 128 plus the signal that ended it. Nothing, if it still runs when the time is up.
  std::optional<int> wait(double timeout_seconds);
  int64_t id() const { return id_; }

 private:
  struct Handles;

  // Adds to `unread_`, or notes the output's end. False if the time ran out.
  bool receive(double timeout_seconds);

  int64_t id_ = 0;
  std::shared_ptr<Handles> handles_;
  std::string unread_;
  bool output_ended_ = false;
  // Once the child has been waited for, its id may be another process's.
  mutable std::mutex reaping_;
  std::optional<int> exit_status_;
};

// Whether ChildProcess::wait() says that the child was told to end, rather than that it crashed or gave up.
bool was_killed(int exit_status);

}  // namespace lullwork
