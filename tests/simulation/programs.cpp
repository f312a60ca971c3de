#include "tests/simulation/programs.h"

#include <algorithm>
#include <utility>

#include "core/coordinator/owner_jobs.h"
#include "core/coordinator/trust/referee.h"
#include "core/server/routes.h"
#include "core/volunteer/projects/pending_credit.h"
#include "core/volunteer/work/project_session.h"

namespace lullwork {
namespace {

constexpr double tick_seconds = 4;
constexpr double trainer_idle_seconds = 30;

// This class takes the place of the real server's Service.
class SimulatedService {
 public:
  SimulatedService(const ProjectSetup& setup, std::stop_token life)
      : life_(std::move(life)),
        routes_(setup, false),
        jobs_(routes_.shared(), setup, {}, trainer_idle_seconds),
        referee_(routes_.shared(), setup, {}, trainer_idle_seconds) {}

  void run(Network& network) {
    HttpHandlers handlers = routes_.handlers();
    handlers.handle = [this, handle = handlers.handle](const HttpRequest& request, const auto& reply) {
      handle(request, reply);
      wake_on_change();
    };
    network.listen(std::move(handlers));
    keep_doing([this] { tick(); });
    keep_doing([this] { jobs_.run_queued(life_); });
    keep_doing([this] { referee_.replay_waiting(life_); });
    while (tasks_ > 0) sleep_for(machine_.is_up() ? HUGE_VAL : 0.01, machine_.is_up() ? life_ : std::stop_token());
    network.close();
  }

 private:
  void tick() {
    try {
      routes_.tick();
    } catch (const Error& error) {
      routes_.log_error("The server could not update the project's state.", error);
    }
    routes_.require_healthy();
    machine_.world.health =
        routes_.shared().with([](Coordinator& coordinator, double) { return coordinator.damage().describe(); });
  }

  void wake_on_change() {
    const int64_t changes =
        routes_.shared().with([](Coordinator& coordinator, double) { return coordinator.changes(); });
    if (std::exchange(changes_seen_, changes) != changes) std::exchange(changed_, {}).request_stop();
  }

  void keep_doing(const std::function<void()>& turn) {
    ++tasks_;
    machine_.world.scheduler.spawn([this, turn] {
      const Machine::Scope here(&machine_);
      try {
        while (!life_.stop_requested()) {
          const CombinedStop woken(changed_.get_token(), life_);
          turn();
          wake_on_change();
          sleep_for(tick_seconds, woken.token());
          sleep_for(0.001, life_);
        }
      } catch (const std::exception& error) {
        if (machine_.is_up()) machine_.world.break_invariant(formatted("The server gave up. {}", error.what()));
      }
      --tasks_;
    });
  }

  Machine& machine_ = *Machine::current();
  std::stop_token life_;
  Routes routes_;
  OwnerJobs jobs_;
  Referee referee_;
  std::stop_source changed_;
  int64_t changes_seen_ = 0;
  int tasks_ = 0;
};

// Does what DeviceWorker does with a single project. Returns the seconds to sleep afterwards.
double take_turn(ProjectSession& session, const Permit& permit) {
  session.clean_up();
  if (session.can_deliver()) {
    session.deliver(permit);
  } else if (!permit.training.stop_requested() && session.can_work(permit)) {
    session.work(permit, false);
  } else {
    return std::clamp(session.seconds_until_due(), 1.0, 10.0);
  }
  return 0.001;
}

}  // namespace

void run_server(ProjectSetup setup, Network& network, const std::stop_token& life) {
  const Machine& machine = *Machine::current();
  setup.log = [&](const std::string& line) { machine.note(line); };
  setup.disk.free_bytes = [&] { return machine.disk_is_full() ? 0 : INT64_MAX; };
  SimulatedService(setup, life).run(network);
}

void run_volunteer(const Path& home, Network& network, const std::stop_source& idleness, const std::stop_token& life) {
  const Machine& machine = *Machine::current();
  VolunteerContext volunteer(
      {.home = home,
       .overrides = {.device = "cpu", .threads = 1},
       .log = [&](const std::string& line) { machine.note(line); },
       .edges = {.adapt_transports = [&](const TransportFactory&) { return network.transports(); }}});
  if (!volunteer.history_problem.empty()) machine.world.break_invariant(volunteer.history_problem);
  const DeviceInfo info{.id = "cpu", .name = "CPU", .backends = {{.id = "cpu"}}};
  DeviceContext device{volunteer, info, DeviceTrainer(volunteer, info), [] { return 1.0; }, [](const WorkStatus&) {}};
  const SharedMembership project = volunteer.projects.all().at(0);
  ProjectSession session(device, project);
  for (double rest = 0; sleep_for(rest, life);) {
    try {
      rest = take_turn(session, {.decision = {.may_lease = true}, .training = idleness.get_token(), .uploading = life});
      if (const std::string problem = project->problem_of(info.key()); !problem.empty() && machine.is_up())
        return machine.world.break_invariant(formatted("{} cannot go on unaided. {}", machine.name, problem));
      if (!session.is_unneeded()) continue;
      ProjectClient client = project->client(volunteer.transports, life);
      update_pending_credit(volunteer, *project, client);
      if (project->view().pending_units == 0) return;
    } catch (const Error& error) {
      device.trainer.end();
      machine.note(error.what());
      rest = 10;
    }
  }
}

}  // namespace lullwork
