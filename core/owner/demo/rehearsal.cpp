#include "core/owner/demo/rehearsal.h"

#include <algorithm>
#include <list>

#include "core/base/process/this_process.h"
#include "core/owner/admin/administration.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

constexpr int64_t max_rehearsal_volunteers = 64;
// The window stays open this long after the end, so that the user sees the finished curve.
constexpr double window_linger_seconds = 4;

class VolunteerProcess {
 public:
  VolunteerProcess(const char* program, std::vector<std::string> arguments)
      : process_({.program = sibling_program(program), .arguments = std::move(arguments), .read_stderr_too = true}) {}
  // The process must end its trainer and close its files before its home folder is deleted.
  ~VolunteerProcess() {
    process_.ask_to_stop();
    process_.wait(5);
  }
  VolunteerProcess(const VolunteerProcess&) = delete;
  VolunteerProcess& operator=(const VolunteerProcess&) = delete;

  // This also drains the process's output, because a full pipe would block the process.
  std::optional<int> exit_status() {
    const std::optional<int> status = process_.wait(0);
    while (const std::optional<std::string> line = process_.read_line(0)) last_line_ = *line;
    return status;
  }
  const std::string& last_line() const { return last_line_; }

 private:
  ChildProcess process_;
  std::string last_line_;
};

// A VolunteerRemoval takes the rehearsal's volunteers out of the ledger, however the rehearsal ends.
class VolunteerRemoval {
 public:
  explicit VolunteerRemoval(const ProjectFolder& project) : setup_(project.setup(log_nowhere)) {}
  ~VolunteerRemoval() {
    try {
      Coordinator(setup_, Coordinator::Role::admin).admission().end_rehearsals();
    } catch (const std::exception&) {
      // The next server removes them when it starts.
      return;
    }
  }
  VolunteerRemoval(const VolunteerRemoval&) = delete;
  VolunteerRemoval& operator=(const VolunteerRemoval&) = delete;

 private:
  ProjectSetup setup_;
};

// Nobody would resume a paused project, so the rehearsal would wait for ever. Divergence in the last round is a failure
// too.
void require_unpaused(const ProjectStatus& status) {
  if (status.state != ProjectState::paused && !status.diverged) return;
  throw Error(status.problem.empty() ? "The project is paused. Run lullwork resume first." : status.problem);
}

}  // namespace

ProjectStatus rehearse(const ProjectFolder& project, const RehearsalOptions& options,
                       const std::function<void(const ProjectStatus&)>& on_status, const std::stop_token& stop) {
  const int64_t count = options.volunteers > 0 ? options.volunteers : project.settings().volunteers;
  if (count > max_rehearsal_volunteers)
    fail<UsageError>("A rehearsal has {} volunteers at most. Choose fewer with --volunteers.",
                     max_rehearsal_volunteers);
  HostedProject host(project, {.server = {.trainer = options.server_trainer}, .rehearsal = true}, log_nowhere);
  const VolunteerRemoval removal(project);
  // The volunteers are the owner's own, so they need no probation. Only this process and its children know the invite's
  // secret.
  const std::string link =
      Administration(project.path())
          .create_invite({.label = "Rehearsal", .uses = count + 1, .trusted = true, .rehearsal = true},
                         host.invite().origin)
          .invite.link();
  const ScratchFolder homes;
  const auto arguments = [&](int64_t i, const char* first) -> std::vector<std::string> {
    return {first,       link,
            "--home",    (homes.path() / std::to_string(i)).string(),
            "--device",  options.device,
            "--threads", std::to_string(std::max<int64_t>(1, usable_cores() / count)),
            "--always",  "--in-rehearsal"};
  };
  // The user may pause or close the window, so at least one other volunteer must be at work too.
  std::optional<VolunteerProcess> window;
  if (options.window) window.emplace("lullwork-desktop", arguments(count, "--start"));
  std::list<VolunteerProcess> volunteers;
  for (int64_t i = options.window && count > 1 ? 1 : 0; i < count; ++i)
    volunteers.emplace_back("lullwork", arguments(i, "donate"));

  while (true) {
    host.service().require_healthy();
    const bool window_open = window && !window->exit_status();
    bool any_running = false;
    for (VolunteerProcess& volunteer : volunteers) {
      any_running = !volunteer.exit_status() || any_running;
      if (volunteer.exit_status().value_or(0) != 0) fail("A volunteer failed, saying: {}", volunteer.last_line());
    }
    ProjectStatus status = host.service().status();
    on_status(status);
    require_unpaused(status);
    if (status.finished()) {
      if (window_open) sleep_for(window_linger_seconds, stop);
      return status;
    }
    if (!any_running) fail("Every volunteer was stopped. Run the command again to go on.");
    if (!sleep_for(0.2, stop)) throw Stopped();
  }
}

}  // namespace lullwork
