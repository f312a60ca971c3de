// DrmClients measures each process's use of each card, from the statistics that DRM drivers write to /proc/PID/fdinfo.
#pragma once

#include "core/base/files/files.h"
#include "core/platform/back_off.h"
#include "core/platform/gpu_processes.h"

namespace lullwork {

struct DrmUsage {
  GpuProcesses processes;
  // This is the load of the busiest engine, summed over all visible processes. It is absent until an engine has been
  // measured.
  std::optional<int> load_percent;
  // This is how much of the card's own memory those processes hold. It is absent where the driver does not report it.
  std::optional<int64_t> memory_bytes;
};

class DrmClients {
 public:
  explicit DrmClients(Path proc_folder) : proc_folder_(std::move(proc_folder)) {}

  // Returns the usage of each card by its PCI address. Loads are measured since the last call, and `now` is in seconds.
  std::map<std::string, DrmUsage> read(double now);

 private:
  struct OpenCards {
    // These are the fdinfo files of the process's descriptors that refer to a card.
    std::vector<Path> files;
    BackOff searches;
  };
  // An engine was busy for `busy` out of `elapsed`, which are both in nanoseconds or both in cycles.
  struct Counter {
    double busy = 0;
    double elapsed = 0;
  };
  // A client is identified by its card's PCI address and its id on that card.
  using ClientId = std::pair<std::string, std::string>;
  using Counters = std::map<std::string, Counter>;
  struct Client;

  void find_open_cards();
  std::map<ClientId, Client> read_clients() const;
  // Returns the client's load on each engine in percent since `counters` were taken, and updates `counters`.
  static std::map<std::string, double> advance(const Client& client, Counters& counters, double now);

  Path proc_folder_;
  std::map<int64_t, OpenCards> open_cards_;
  std::map<ClientId, Counters> counters_;
};

}  // namespace lullwork
