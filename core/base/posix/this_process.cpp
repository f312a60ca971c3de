#include "core/base/process/this_process.h"

#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <tuple>

#include "core/base/error.h"

namespace lullwork {
namespace {

// Posting a semaphore is among the few things that a signal handler may do.
sem_t signalled;

std::stop_token watch_signals() {
  const std::stop_source source;
  sem_init(&signalled, 0, 0);
  std::thread([source] {
    while (sem_wait(&signalled) != 0) {
    }
    source.request_stop();
  }).detach();

  struct sigaction action{};
  action.sa_handler = [](int) { sem_post(&signalled); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // A closed terminal or a vanished parent must not cut the cleanup short.
  std::signal(SIGPIPE, SIG_IGN);
  return source.get_token();
}

}  // namespace

Path sibling_program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

Path user_data_folder() {
  const char* const data = std::getenv("XDG_DATA_HOME");
  if (data != nullptr && Path(data).is_absolute()) return Path(data) / "lullwork";
  const char* const home = std::getenv("HOME");
  if (home == nullptr) fail("HOME is not set, so there is no usual place for Lullwork's data. Name one with --home.");
  return Path(home) / ".local/share/lullwork";
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

std::string machine_id() {
  std::string id;
  std::ifstream("/etc/machine-id") >> id;
  return id;
}

void prepare_standard_streams() {}

bool stderr_is_terminal() { return ::isatty(STDERR_FILENO) == 1; }

void lower_priority() {
  ::setpriority(PRIO_PROCESS, 0, 19);
  // The C library has no wrapper for setting the I/O priority.
  constexpr int one_process = 1;
  constexpr int idle_class = 3 << 13;
  ::syscall(SYS_ioprio_set, one_process, 0, idle_class);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

void allow_many_open_files() {
  constexpr rlim_t plenty = 16'384;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= plenty) return;
  limit.rlim_cur = std::min(plenty, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void keep_free_memory() {
  // These are the largest values that the C library accepts for the two thresholds.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void give_back_free_memory() { ::malloc_trim(0); }

std::stop_token stop_on_signal() {
  static const std::stop_token token = watch_signals();
  return token;
}

void refuse_suspension(const std::string& text) {
  static const std::string line = "\n" + text + "\n";
  struct sigaction action{};
  action.sa_handler = [](int) { std::ignore = ::write(STDERR_FILENO, line.data(), line.size()); };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTSTP, &action, nullptr);
}

void terminate_when_stdin_ends() {
  std::thread([] {
    char ignored = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) got = ::read(STDIN_FILENO, &ignored, 1);
    ::kill(::getpid(), SIGTERM);
  }).detach();
}

}  // namespace lullwork
