#include "tests/simulation/run.h"

#include <deque>

#include "tests/simulation/bit_rot.h"
#include "tests/simulation/invariants.h"
#include "tests/simulation/programs.h"

namespace lullwork {
namespace {

constexpr double seconds_to_finish = 3600;
// This limits each kind of fault that a program counts as its own failure. After five in a row, the program rightly
// stops and tells its user.
constexpr int most_failures = 2;

constexpr double owners_patience_seconds = 45;

struct Pc {
  Machine machine;
  Path folder;
  std::stop_source idleness;
  int failed_writes = 0;
  int killed_trainers = 0;
};

class Run {
 public:
  Run(const Fixture& fixture, World& world) : fixture_(fixture), world_(world), network_(add_server(), fault_rates()) {}

  void play() {
    const int volunteers = at_work_ = 1 + static_cast<int>(world_.random.below(Fixture::homes));
    start_server();
    for (int number = 0; number < volunteers; ++number) start_volunteer(fixture_.home(number));
    world_.scheduler.spawn([this] { inject_faults(); });
    world_.scheduler.spawn([this] { restore_lost_blobs(); });
    world_.scheduler.run();
    try {
      if (world_.broken.empty())
        check_invariants(fixture_, volunteers, network_.receipts(), rot_.originals(), world_.counts);
    } catch (const std::exception& error) {
      world_.break_invariant(error.what());
    }
  }

 private:
  Pc& add_pc(const Path& folder) {
    pcs_.push_back({Machine(world_, folder.filename().string(), folder, fixture_.image_of_folder(folder)), folder});
    pcs_.back().machine.tokens_per_second = world_.between(15, 60);
    return pcs_.back();
  }

  Machine& add_server() {
    Machine& server = add_pc(fixture_.project()).machine;
    if (world_.bug == PlantedBug::double_credit) {
      fixture_.plant_double_credit();
      server.disk.reset_to(image_of(fixture_.project()));
    }
    return server;
  }

  // Each kind is absent from some runs, so that the others get further.
  NetworkFaultRates fault_rates() {
    const auto any = [&](double most) { return world_.happens(0.6) ? world_.between(0, most) : 0; };
    return {any(0.1), any(0.1), any(0.05)};
  }

  void start_server() {
    ProjectSetup setup = fixture_.setup(world_.happens(0.6));
    if (world_.happens(0.25)) setup.seats = {2, 1};
    world_.scheduler.spawn([this, setup] {
      pcs_.front().machine.run_with_restarts([&](const std::stop_token& life) { run_server(setup, network_, life); });
    });
  }

  void start_volunteer(const Path& home) {
    world_.scheduler.spawn([this, home, &pc = add_pc(home)] {
      pc.machine.run_with_restarts(
          [&](const std::stop_token& life) { run_volunteer(home, network_, pc.idleness, life); });
      if (--at_work_ == 0) world_.end.request_stop();
    });
  }

  void inject_faults() {
    const std::stop_token end = world_.end.get_token();
    const double faults_stop_at = world_.between(20, 300);
    const double longest_gap = world_.between(5, 40);
    while (world_.scheduler.sleep(world_.between(0, longest_gap), end) && world_.scheduler.now() < faults_stop_at)
      inject_fault(pcs_.at(world_.happens(0.3) ? 0 : world_.random.below(pcs_.size())));
    world_.faults_stopped = true;
    world_.note("world", "The faults stop.");
    if (world_.scheduler.sleep(seconds_to_finish, end)) world_.break_invariant("The project did not finish.");
    world_.end.request_stop();
  }

  void restore_lost_blobs() {
    Machine& server = pcs_.front().machine;
    while (world_.scheduler.sleep(owners_patience_seconds, world_.end.get_token())) {
      if (server.is_up()) rot_.restore_named(server, world_.health);
    }
  }

  void inject_fault(Pc& pc) {
    Machine& machine = pc.machine;
    const auto soon = [&](uint64_t most) { return static_cast<int64_t>(world_.random.below(most)); };
    const double a_while_on = world_.scheduler.now() + world_.between(1, 90);
    const uint64_t kind = world_.random.below(has_rot_ ? 14 : 10);
    if (kind >= 10) {
      rot_.flip_bit(machine, pc.folder);
    } else if (kind < 1) {
      machine.crash();
    } else if (kind < 4) {
      machine.faults.writes_until_crash = soon(80);
    } else if (kind < 6) {
      if (pc.failed_writes++ < most_failures) machine.faults.writes_until_failure = soon(80);
    } else if (kind == 6) {
      if (pc.killed_trainers++ < most_failures) machine.faults.steps_until_trainer_dies = soon(4);
    } else if (kind == 7) {
      machine.count_fault("clock jumps");
      world_.happens(0.5) ? machine.steady_offset += world_.between(1, 500)
                          : machine.wall_offset = world_.between(-1e7, 1e7);
    } else if (kind == 8) {
      machine.count_fault("outages");
      machine.faults.offline_until = a_while_on;
    } else if (&pc == &pcs_.front()) {
      machine.count_fault("full disks");
      machine.faults.disk_full_until = a_while_on;
    } else if (pc.idleness.request_stop()) {
      machine.count_fault("returning gamers");
      world_.scheduler.spawn([this, &pc, a_while_on] {
        world_.scheduler.sleep(a_while_on - world_.scheduler.now(), world_.end.get_token());
        pc.idleness = {};
      });
    }
  }

  const Fixture& fixture_;
  World& world_;
  // The first PC is the server.
  std::deque<Pc> pcs_;
  Network network_;
  BitRot rot_{world_};
  bool has_rot_ = world_.happens(0.6);
  int at_work_ = 0;
};

}  // namespace

RunRecord simulate(const Fixture& fixture, uint64_t seed, PlantedBug bug) {
  World world{Random(Random(seed).next()), bug};
  Run(fixture, world).play();
  // The folder's name differs from process to process.
  const std::string root = fixture.root().string();
  for (size_t i = 0; (i = world.trace.find(root, i)) != std::string::npos;) world.trace.erase(i, root.size());
  return {std::move(world.trace), std::move(world.broken), std::move(world.counts)};
}

}  // namespace lullwork
