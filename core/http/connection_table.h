// The server's open connections, and which of them makes way when there is no room for another.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>

#include "core/base/clock.h"

namespace lullwork {

// In the order in which they make way.
enum class ConnectionPhase : uint8_t {
  // The client has not sent a byte.
  silent,
  // The server waits for the client: for its handshake, for a request, or to take an answer.
  waiting,
  // A blob moves, up or down.
  transferring,
  // The client waits for the server, and so is never closed.
  handled
};

// It belongs to the thread that moves bytes.
class ConnectionTable {
 public:
  // One connection's place in the table, for as long as the connection lives.
  class Entry {
   public:
    // `close` must end the connection soon, but not from within the call.
    Entry(ConnectionTable& table, std::function<void()> close);
    ~Entry() { leave(); }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    // Its age in the phase starts again, even if the phase is the same.
    void enter(ConnectionPhase phase);

   private:
    friend class ConnectionTable;
    void leave();
    void shed();

    ConnectionTable& table_;
    std::function<void()> close_;
    // Nothing, once it has been shed.
    std::optional<ConnectionPhase> phase_ = ConnectionPhase::silent;
    std::list<Entry*>::iterator place_;
    Stopwatch age_;
  };

  bool is_full() const;
  // Otherwise a connection ends with its answer.
  bool has_room_for_idlers() const;
  // Closes the connection that has kept the server waiting longest. It returns false if all are too young for that.
  bool shed_one();

 private:
  std::list<Entry*>& in_phase(ConnectionPhase phase) { return phases_.at(static_cast<size_t>(phase)); }
  size_t size() const;

  // Each list has its oldest entry first.
  std::array<std::list<Entry*>, 4> phases_;
};

}  // namespace lullwork
