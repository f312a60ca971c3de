// The metric table holds the figures of each round, from which the owner's curves are drawn.
#pragma once

#include "core/methods/method.h"
#include "core/storage/database.h"

namespace lullwork {

struct RecordedMetric {
  // The ids rise in the order of recording.
  int64_t id = 0;
  Metric metric;
  int64_t unix_time = 0;
};

// The queries leave out the rounds that a rollback has set aside.
class MetricTable {
 public:
  explicit MetricTable(Database& database) : database_(database) {}

  // The metric replaces one of the same round and name. A value that is not finite is left out.
  void add(const Metric& metric, int64_t unix_time);
  void delete_after(int64_t round);

  // Returns the id of the latest metric, or zero.
  int64_t last_id() const;
  // Returns at most `count` metrics whose ids are above this one.
  std::vector<RecordedMetric> after(int64_t id, int64_t count) const;
  // Returns each name's metrics in the order of rounds. A long series is thinned to about `max_points`, and keeps its
  // end.
  std::map<std::string, std::vector<Metric>> series(int64_t max_points = INT64_MAX) const;

 private:
  Database& database_;
};

}  // namespace lullwork
