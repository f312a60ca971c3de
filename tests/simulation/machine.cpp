#include "tests/simulation/machine.h"

#include <cerrno>
#include <utility>

namespace lullwork {

Machine::Scope::Scope(Machine* machine) : before_(std::exchange(current(), machine)) {}

Machine::Scope::~Scope() { current() = before_; }

Machine*& Machine::current() {
  thread_local Machine* machine = nullptr;
  return machine;
}

void Machine::run_with_restarts(const std::function<void(const std::stop_token& life)>& program) {
  while (!world.end.stop_requested()) {
    life_ = {};
    const std::stop_callback power_off(world.end.get_token(), [this] { crash(0); });
    try {
      const Scope here(this);
      program(life());
      if (life_.request_stop()) return;
    } catch (const std::exception& error) {
      note(formatted("The program ended. {}", error.what()));
      life_.request_stop();
    }
    if (const std::optional<DiskImage> image = std::exchange(left_by_crash_, std::nullopt)) disk.reset_to(*image);
    world.scheduler.sleep(world.between(1, world.happens(0.2) ? 200 : 10), world.end.get_token());
  }
}

void Machine::crash() {
  if (!is_up()) return;
  const bool power_cut = world.happens(0.7);
  count_fault(power_cut ? "power cuts" : "kills");
  crash(power_cut ? 0.5 * static_cast<double>(world.random.below(2)) : 1);
}

void Machine::crash(double survival_probability) {
  if (!is_up()) return;
  left_by_crash_ = disk.after_crash(survival_probability, world.random);
  life_.request_stop();
}

void Machine::note(const std::string& line) const {
  if (is_up()) world.note(name, line);
}

void Machine::count_fault(const std::string& fault) const {
  ++world.counts[fault];
  world.note(name, "FAULT: " + fault);
}

int Machine::apply_write_faults() {
  if (!is_up()) return 0;
  if (disk_is_full()) return ENOSPC;
  if (world.faults_stopped) return 0;
  if (faults.writes_until_crash-- == 0) crash();
  if (faults.writes_until_failure-- != 0) return 0;
  count_fault("failed writes");
  return EIO;
}

}  // namespace lullwork
