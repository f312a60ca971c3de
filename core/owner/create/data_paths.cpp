#include "core/owner/create/data_paths.h"

#include <algorithm>

#include "core/base/text/plain_text.h"
#include "core/hub/hub_data_set.h"

namespace lullwork {
namespace {

constexpr size_t max_source_name_bytes = 100;

DataPath find_path(const Path& given, const CreationMonitor& monitor) {
  if (!is_hub_address(given.string())) return {given, full_path(given).filename().string()};
  const HubDataSet data_set = fetch_hub_data_set(given.string(), monitor.download_monitor());
  return {data_set.folder, data_set.repository.substr(data_set.repository.find('/') + 1), data_set.pinned_address};
}

}  // namespace

std::vector<DataPath> find_data(const std::vector<Path>& data, const std::vector<Path>& held_out,
                                const CreationMonitor& monitor) {
  std::vector<DataPath> paths;
  std::vector<std::string> names;
  for (const std::vector<Path>* const list : {&data, &held_out}) {
    for (const Path& given : *list) {
      DataPath& path = paths.emplace_back(find_path(given, monitor));
      path.is_held_out = paths.size() > data.size();
      path.name = plain_name(path.name, max_source_name_bytes);
      // A shell's wildcard may give thousands of paths, which get no curves of their own.
      if (names.size() <= max_data_sources) path.name = names.emplace_back(unused_name(path.name, names));
    }
  }
  return paths;
}

std::vector<Path> local_paths(const std::vector<DataPath>& paths) {
  std::vector<Path> local(paths.size());
  std::ranges::transform(paths, local.begin(), &DataPath::local);
  return local;
}

std::vector<std::string> pinned_addresses(const std::vector<DataPath>& paths) {
  std::vector<std::string> addresses;
  for (const DataPath& path : paths) {
    if (!path.pinned_address.empty()) addresses.push_back(path.pinned_address);
  }
  return addresses;
}

std::string unused_name(const std::string& name, const std::vector<std::string>& taken) {
  std::string unused = name;
  for (int number = 2; std::ranges::count(taken, unused) > 0; ++number) unused = formatted("{}-{}", name, number);
  return unused;
}

}  // namespace lullwork
