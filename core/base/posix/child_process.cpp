#include "core/base/process/child_process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/posix/descriptor.h"

namespace lullwork {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& additions) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!additions.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : additions) entries.push_back(formatted("{}={}", name, value));
  return entries;
}

pid_t spawn(const Command& command, int channel) {
  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program.string());
  std::vector<std::string> environment = environment_with(command.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
  if (command.read_stderr_too) posix_spawn_file_actions_adddup2(&actions, channel, STDERR_FILENO);
  // Libraries open sockets without close-on-exec, and a child must not keep a port or a peer open.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  // The child gets a process group of its own, so Ctrl-C reaches only the parent, which then ends its children in
  // order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t id = 0;
  const int error = posix_spawn(&id, command.program.c_str(), &actions, &attributes, null_terminated(arguments).data(),
                                null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("Cannot start {}: {}.", command.program.string(), std::strerror(error));
  return id;
}

}  // namespace

struct ChildProcess::Handles {
  explicit Handles(int socket) : channel(socket) {}
  Descriptor channel;
};

ChildProcess::ChildProcess(const Command& command) {
  // Unlike a pipe, a socket can be written to a dead child without raising SIGPIPE.
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("Cannot start {}: {}.", command.program.string(), std::strerror(errno));
  }
  handles_ = std::make_shared<Handles>(ends[0]);
  const Descriptor theirs(ends[1]);
  id_ = spawn(command, theirs.get());
}

ChildProcess::~ChildProcess() {
  if (!exit_status_) {
    ::kill(static_cast<pid_t>(id_), SIGKILL);
    while (::waitpid(static_cast<pid_t>(id_), nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

bool ChildProcess::write_line(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(handles_->channel.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

bool ChildProcess::receive(double timeout_seconds) {
  pollfd readable{.fd = handles_->channel.get(), .events = POLLIN};
  const int ready = ::poll(&readable, 1, static_cast<int>(std::ceil(timeout_seconds * 1000)));
  if (ready <= 0) return ready < 0;
  std::array<char, 16384> buffer{};
  const ssize_t received = ::read(readable.fd, buffer.data(), buffer.size());
  if (received > 0) {
    unread_.append(buffer.data(), received);
  } else if (received == 0 || errno != EINTR) {
    output_ended_ = true;
  }
  return true;
}

void ChildProcess::ask_to_stop() const {
  if (!exit_status_) ::kill(static_cast<pid_t>(id_), SIGTERM);
}

void ChildProcess::kill() const {
  const std::scoped_lock lock(reaping_);
  if (!exit_status_) ::kill(static_cast<pid_t>(id_), SIGKILL);
}

bool was_killed(int exit_status) {
  return exit_status == 128 + SIGKILL || exit_status == 128 + SIGTERM || exit_status == 128 + SIGHUP;
}

std::optional<int> ChildProcess::wait(double timeout_seconds) {
  const Stopwatch waited;
  while (!exit_status_) {
    int status = 0;
    std::unique_lock lock(reaping_);
    if (::waitpid(static_cast<pid_t>(id_), &status, WNOHANG) > 0) {
      exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (waited.seconds() >= timeout_seconds) {
      break;
    } else {
      lock.unlock();
      sleep_for(0.005);
    }
  }
  return exit_status_;
}

}  // namespace lullwork
