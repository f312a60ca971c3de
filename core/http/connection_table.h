// A ConnectionTable tracks the server's open connections, and chooses which to close when there is no room for another.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>

#include "core/base/clock.h"

namespace lullwork {

// Connections are shed in the order of these phases.
enum class ConnectionPhase : uint8_t {
  // The client has not sent a byte.
  silent,
  // The server waits for the client to finish its handshake, send a request or read a response.
  waiting,
  // A file is being uploaded or downloaded.
  transferring,
  // The client waits for the server, so the connection is never shed.
  handled
};

// Only the I/O thread may use the table.
class ConnectionTable {
 public:
  // An Entry keeps one connection in the table for as long as the connection lives.
  class Entry {
   public:
    // `close` must end the connection soon, but not from within the call.
    Entry(ConnectionTable& table, std::function<void()> close);
    ~Entry() { leave(); }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    // Restarts the connection's age, even if the phase is the same as before.
    void enter(ConnectionPhase phase);

   private:
    friend class ConnectionTable;
    void leave();
    void shed();

    ConnectionTable& table_;
    std::function<void()> close_;
    // There is no phase once the connection has been shed.
    std::optional<ConnectionPhase> phase_ = ConnectionPhase::silent;
    std::list<Entry*>::iterator position_;
    Stopwatch age_;
  };

  bool is_full() const;
  // If this returns false, a connection is closed after its response.
  bool allows_keep_alive() const;
  // Closes the connection that has kept the server waiting longest. Returns false if all are still in their grace
  // period.
  bool shed_one();

 private:
  std::list<Entry*>& in_phase(ConnectionPhase phase) { return phases_.at(static_cast<size_t>(phase)); }
  size_t size() const;

  // Each list has its oldest entry first.
  std::array<std::list<Entry*>, 4> phases_;
};

}  // namespace lullwork
