#include "core/http/connection_table.h"

#include <utility>

namespace lullwork {
namespace {

// Each takes about 100 kB.
constexpr size_t most_connections = 3000;
constexpr size_t most_connections_with_idlers = 1000;
// With the 1,024 devices that may wait for work, this leaves room for progress reports and results, however slowly
// strangers download.
constexpr size_t most_transfers = 1500;

// A real client speaks within a round trip, and finishes its request within a few.
constexpr std::array<std::pair<ConnectionPhase, double>, 3> seconds_of_grace = {
    {{ConnectionPhase::silent, 0.5}, {ConnectionPhase::waiting, 5}, {ConnectionPhase::transferring, 20}}};

}  // namespace

ConnectionTable::Entry::Entry(ConnectionTable& table, std::function<void()> close)
    : table_(table), close_(std::move(close)) {
  std::list<Entry*>& silent = table_.in_phase(ConnectionPhase::silent);
  place_ = silent.insert(silent.end(), this);
}

void ConnectionTable::Entry::enter(ConnectionPhase phase) {
  if (!phase_) return;
  std::list<Entry*>& next = table_.in_phase(phase);
  next.splice(next.end(), table_.in_phase(*phase_), place_);
  phase_ = phase;
  age_ = {};
  // The one that has been still for longest goes, and can resume later.
  if (phase == ConnectionPhase::transferring && next.size() > most_transfers) next.front()->shed();
}

void ConnectionTable::Entry::leave() {
  if (phase_) table_.in_phase(*phase_).erase(place_);
  phase_.reset();
}

void ConnectionTable::Entry::shed() {
  leave();
  close_();
}

size_t ConnectionTable::size() const {
  size_t count = 0;
  for (const std::list<Entry*>& entries : phases_) count += entries.size();
  return count;
}

bool ConnectionTable::is_full() const { return size() >= most_connections; }

// The silent ones do not count, since they make way at once.
bool ConnectionTable::has_room_for_idlers() const {
  return size() - phases_.front().size() <= most_connections_with_idlers;
}

bool ConnectionTable::shed_one() {
  for (const auto& [phase, grace] : seconds_of_grace) {
    const std::list<Entry*>& entries = in_phase(phase);
    if (entries.empty() || entries.front()->age_.seconds() < grace) continue;
    entries.front()->shed();
    return true;
  }
  return false;
}

}  // namespace lullwork
