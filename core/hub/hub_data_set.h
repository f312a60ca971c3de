// Fetches the files of a data set on the hub, for an address of the form
// hf://datasets/OWNER/NAME[@REVISION][/PATH][?config=NAME&split=NAME].
#pragma once

#include "core/base/files/files.h"
#include "core/hub/download_monitor.h"

namespace lullwork {

struct HubDataSet {
  // This folder has the chosen files in "train", and those of the data set's own held-out split in "test".
  Path folder;
  // This has the form OWNER/NAME.
  std::string repository;
  // This is the address with the commit in it, which will always give the same files.
  std::string pinned_address;
};

bool is_hub_address(std::string_view text);

// Without a split, it takes "train" with "validation" or else "test". A PATH is a file, a folder or a glob.
HubDataSet fetch_hub_data_set(const std::string& address, const DownloadMonitor& monitor = {});

}  // namespace lullwork
