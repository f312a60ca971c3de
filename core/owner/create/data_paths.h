// Finds the data that an owner names on this PC, and fetches it first if it is a data set on the hub.
#pragma once

#include "core/owner/create/creation_monitor.h"

namespace lullwork {

struct DataPath {
  Path local;
  // This short name differs from those of the other paths, and labels the path's curve.
  std::string name;
  // This is empty unless the data is from the hub.
  std::string pinned_address;
  bool is_held_out = false;
};

// Each path is a file, a folder or an hf:// address. The held-out paths come last in the result.
std::vector<DataPath> find_data(const std::vector<Path>& data, const std::vector<Path>& held_out,
                                const CreationMonitor& monitor);

std::vector<Path> local_paths(const std::vector<DataPath>& paths);
std::vector<std::string> pinned_addresses(const std::vector<DataPath>& paths);
// Returns the name, with a number after it if it is taken.
std::string unused_name(const std::string& name, const std::vector<std::string>& taken);

}  // namespace lullwork
