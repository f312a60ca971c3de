// How the coordinator keeps to its quota, and pauses while there is no room.
#include "core/coordinator/change.h"

namespace lullwork {
namespace {

constexpr double recount_seconds = 10;

}  // namespace

void Coordinator::watch_free_space() {
  const int64_t free = setup_.disk.free_bytes();
  const bool full = free < setup_.disk.least_free_bytes;
  if (full == disk_full_) return;
  disk_full_ = full;
  ++changes_;
  setup_.log(full ? formatted("The project is paused until its disk has {} free. It has {}.",
                              as_size(setup_.disk.least_free_bytes), as_size(free))
                  : "The disk has room again.");
}

// Once a round, since it looks at every file.
void Coordinator::keep_to_quota(double uptime) {
  const ProjectRecord project = ledger_.project();
  const bool is_due =
      project.progress.round != counted_round_ || (over_quota_ && uptime > counted_at_ + recount_seconds);
  if (!is_due) return;
  const auto excess_bytes = [&] {
    if (project.ending) return int64_t{0};
    return setup_.disk.used_bytes() - ledger_.blobs().bytes_of_open_round() + setup_.disk.round_bytes -
           setup_.disk.quota_bytes;
  };
  int64_t excess = excess_bytes();
  while (excess > 0 && give_up_history(excess, uptime)) excess = excess_bytes();
  counted_round_ = project.progress.round;
  counted_at_ = uptime;
  if ((excess > 0) == over_quota_) return;
  over_quota_ = excess > 0;
  ++changes_;
  setup_.log(over_quota_ ? formatted("The project is paused: its next round needs {} more than server.disk_gb allows. "
                                     "Raise that in project.toml and serve it again. Open audits may hold some of it.",
                                     as_size(excess))
                         : "The project is within server.disk_gb again.");
}

// Old updates go first: they only serve to export old rounds, whereas a kept round can undo harm.
bool Coordinator::give_up_history(int64_t bytes, double uptime) {
  Change change(*this, uptime);
  std::set<std::string> offered;
  for (const Line& line : ledger_.lines()) {
    for (const ChainLink& link : line.chain) offered.insert(link.update.hash);
  }
  const bool found =
      ledger_.blobs().retire_oldest_updates(bytes, offered) || !change.tell_method(ShortOfRoom{}).retired.empty();
  if (found) change.note_work();
  change.commit();
  return found;
}

}  // namespace lullwork
