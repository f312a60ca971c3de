#include "core/owner/create/creation_monitor.h"

#include "core/base/error.h"

namespace lullwork {

ProgressObserver CreationMonitor::observer_for(const std::string& stage) const {
  const auto report = [this, stage](double done) {
    if (stop.stop_requested()) throw Stopped();
    progress(stage, done);
  };
  return {report, stop};
}

DownloadMonitor CreationMonitor::download_monitor() const {
  const auto report = [this](const std::string& file, int64_t done, int64_t bytes) {
    // The small files are there before a bar could be read.
    if (bytes > 10'000'000) progress("Fetching " + file, static_cast<double>(done) / static_cast<double>(bytes));
  };
  const auto report_wait = [this](int64_t waited, int64_t seconds) {
    progress(formatted("Waiting {} s, as the hub's rate limit asks", seconds),
             static_cast<double>(waited) / static_cast<double>(seconds));
  };
  return {report, stop, report_wait};
}

}  // namespace lullwork
