// Each process's use of each card, from the usage statistics that DRM drivers write into /proc/PID/fdinfo.
#pragma once

#include "core/base/files/files.h"
#include "core/platform/back_off.h"
#include "core/platform/gpu_users.h"

namespace lullwork {

struct DrmUsage {
  GpuUsers users;
  // The load of the busiest engine, from all the processes that can be seen. It is absent until an engine is measured.
  std::optional<int> load_percent;
  // What those processes hold of the card's own memory. It is absent where the driver does not say.
  std::optional<int64_t> memory_bytes;
};

class DrmClients {
 public:
  explicit DrmClients(Path processes) : processes_(std::move(processes)) {}

  // By PCI address. Loads are measured since the last call, and `now` is in seconds.
  std::map<std::string, DrmUsage> read(double now);

 private:
  struct OpenCards {
    // The fdinfo files of the descriptors that lead to a card.
    std::vector<Path> files;
    BackOff searches;
  };
  // An engine was busy for `busy` out of `elapsed`, which are both in nanoseconds or both in cycles.
  struct Counter {
    double busy = 0;
    double elapsed = 0;
  };
  // A card's PCI address and the client's id on it.
  using ClientId = std::pair<std::string, std::string>;
  using Counters = std::map<std::string, Counter>;
  struct Client;

  void find_open_cards();
  std::map<ClientId, Client> read_clients() const;
  // The percentage of each engine that the client has used since `counters`, which are brought up to date.
  static std::map<std::string, double> advance(const Client& client, Counters& counters, double now);

  Path processes_;
  std::map<int64_t, OpenCards> open_cards_;
  std::map<ClientId, Counters> counters_;
};

}  // namespace lullwork
