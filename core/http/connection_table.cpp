#include "core/http/connection_table.h"

#include <utility>

namespace lullwork {
namespace {

// Each connection takes about 100 kB of memory.
constexpr size_t max_connections = 3000;
constexpr size_t max_connections_with_keep_alive = 1000;
// With 1,024 long polls for work, this limit leaves room for other requests, however slowly other clients download.
constexpr size_t max_transfers = 1500;

// A real client sends its first byte within one round trip, and finishes its request within a few.
constexpr std::array<std::pair<ConnectionPhase, double>, 3> grace_seconds = {
    {{ConnectionPhase::silent, 0.5}, {ConnectionPhase::waiting, 5}, {ConnectionPhase::transferring, 20}}};

}  // namespace

ConnectionTable::Entry::Entry(ConnectionTable& table, std::function<void()> close)
    : table_(table), close_(std::move(close)) {
  std::list<Entry*>& silent = table_.in_phase(ConnectionPhase::silent);
  position_ = silent.insert(silent.end(), this);
}

void ConnectionTable::Entry::enter(ConnectionPhase phase) {
  if (!phase_) return;
  std::list<Entry*>& next = table_.in_phase(phase);
  next.splice(next.end(), table_.in_phase(*phase_), position_);
  phase_ = phase;
  age_ = {};
  // The transfer that has been stalled for longest is closed. Its client can resume later.
  if (phase == ConnectionPhase::transferring && next.size() > max_transfers) next.front()->shed();
}

void ConnectionTable::Entry::leave() {
  if (phase_) table_.in_phase(*phase_).erase(position_);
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

bool ConnectionTable::is_full() const { return size() >= max_connections; }

// Silent connections do not count, since they are the first to be shed.
bool ConnectionTable::allows_keep_alive() const {
  return size() - phases_.front().size() <= max_connections_with_keep_alive;
}

bool ConnectionTable::shed_one() {
  for (const auto& [phase, grace] : grace_seconds) {
    const std::list<Entry*>& entries = in_phase(phase);
    if (entries.empty() || entries.front()->age_.seconds() < grace) continue;
    entries.front()->shed();
    return true;
  }
  return false;
}

}  // namespace lullwork
