// A Machine is a simulated PC. It has clocks, a disk, pending faults, and a program that restarts after each crash.
#pragma once

#include <optional>

#include "tests/simulation/disk.h"
#include "tests/simulation/world.h"

namespace lullwork {

struct PendingFaults {
  // These two count down with every write or sync, and the fault happens at zero.
  int64_t writes_until_crash = -1;
  int64_t writes_until_failure = -1;
  // This one counts down with every step of a trainer.
  int64_t steps_until_trainer_dies = -1;
  double disk_full_until = 0;
  double offline_until = 0;
};

class Machine {
 public:
  // While a Scope exists, the current thread's clocks, writes and trainers belong to the machine.
  class Scope {
   public:
    explicit Scope(Machine* machine);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Machine* before_;
  };

  Machine(World& home, std::string own_name, const Path& folder, const DiskImage& image)
      : world(home), name(std::move(own_name)), disk(folder, image) {}

  // Returns the current thread's machine, which is null outside the simulation.
  static Machine*& current();

  // Runs the program until it returns without a crash, or until the run ends. A crash stops the program's token.
  void run_with_restarts(const std::function<void(const std::stop_token& life)>& program);
  // Kills the process or cuts the power, at random.
  void crash();
  void crash(double survival_probability);
  // A machine that has crashed goes on for a moment, but nothing that it does then is seen or kept.
  bool is_up() const { return !life_.stop_requested(); }
  std::stop_token life() const { return life_.get_token(); }
  void note(const std::string& line) const;
  void count_fault(const std::string& fault) const;

  bool disk_is_full() const { return world.scheduler.now() < faults.disk_full_until; }
  // Applies the pending faults to one write. Returns zero, or the errno with which the write fails.
  int apply_write_faults();

  World& world;
  const std::string name;
  Disk disk;
  PendingFaults faults;
  // The machine's clocks are this many seconds ahead of the scheduler's.
  double steady_offset = 0;
  double wall_offset = 0;
  double tokens_per_second = 1000;

 private:
  std::stop_source life_;
  std::optional<DiskImage> left_by_crash_;
};

}  // namespace lullwork
