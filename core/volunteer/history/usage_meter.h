// A UsageMeter adds up hours, energy and traffic, and writes them to the history now and then.
#pragma once

#include <map>

#include "core/net/network_access.h"
#include "core/volunteer/history/history.h"

namespace lullwork {

// One thread may add while another saves, so that a slow disk never holds up the first.
class UsageMeter {
 public:
  explicit UsageMeter(History& history);

  void add_training(const std::string& day, double seconds, std::optional<double> watts);
  void add_traffic(const std::string& day, const BytesMoved& moved);
  // Returns the traffic of the month that contains `day`.
  int64_t bytes_in_month(const std::string& day) const;
  // Returns whether there was anything to save. What cannot be saved now is kept for the next call.
  bool save();

 private:
  void add(const DayUsage& usage);

  History& history_;
  mutable std::mutex mutex_;
  std::map<std::string, DayUsage> unsaved_;
  std::map<std::string, int64_t> bytes_by_month_;
};

}  // namespace lullwork
