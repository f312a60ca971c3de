// A CreationMonitor reports the progress of an owner's long work, and lets the caller stop it.
#pragma once

#include "core/corpus/corpus_source.h"
#include "core/hub/download_monitor.h"

namespace lullwork {

struct CreationMonitor {
  // The stage is given in words, such as "Reading the data", and `done` is the share of it from 0 to 1.
  std::function<void(const std::string& stage, double done)> progress = [](const std::string&, double) {};
  std::stop_token stop;

  // Work that is given one of these throws Stopped once a stop is requested. This monitor must outlive them.
  ProgressObserver observer_for(const std::string& stage) const;
  DownloadMonitor download_monitor() const;
};

}  // namespace lullwork
