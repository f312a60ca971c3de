// Adds up hours, energy and traffic, and writes them to the history now and then.
#pragma once

#include <map>

#include "core/net/home_link.h"
#include "core/volunteer/history/history.h"

namespace lullwork {

// One thread may add while another saves, so that a slow disk never holds up the first.
class UsageMeter {
 public:
  explicit UsageMeter(History& history);

  void add_training(const std::string& day, double seconds, std::optional<double> watts);
  void add_traffic(const std::string& day, const BytesMoved& moved);
  // In the month of `day`.
  int64_t bytes_in_month(const std::string& day) const;
  // Returns whether there was anything. What cannot be saved now waits for the next time.
  bool save();

 private:
  void add(const DayUsage& usage);

  History& history_;
  mutable std::mutex mutex_;
  std::map<std::string, DayUsage> unsaved_;
  std::map<std::string, int64_t> bytes_by_month_;
};

}  // namespace lullwork
