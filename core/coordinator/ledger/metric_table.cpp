#include "core/coordinator/ledger/metric_table.h"

#include <cmath>

namespace lullwork {

void MetricTable::add(const Metric& metric, int64_t unix_time) {
  if (!std::isfinite(metric.value)) return;
  database_.execute("INSERT OR REPLACE INTO metrics (round, name, value, unix_time) VALUES (?, ?, ?, ?)",
                    {metric.round, metric.name, metric.value, unix_time});
}

void MetricTable::delete_after(int64_t round) { database_.execute("DELETE FROM metrics WHERE round > ?", {round}); }

int64_t MetricTable::last_id() const {
  return database_.query("SELECT coalesce(max(id), 0) FROM metrics").front().integer(0);
}

std::vector<RecordedMetric> MetricTable::after(int64_t id, int64_t count) const {
  std::vector<RecordedMetric> found;
  for (const Row& row : database_.query("SELECT id, round, name, value, unix_time FROM metrics WHERE id > ? AND +round "
                                        "<= (SELECT round FROM project) ORDER BY id LIMIT ?",
                                        {id, count}))
    found.push_back({row.integer(0), {row.integer(1), row.text(2), row.real(3)}, row.integer(4)});
  return found;
}

std::map<std::string, std::vector<Metric>> MetricTable::series(int64_t max_points) const {
  std::map<std::string, std::vector<Metric>> all;
  for (const Row& row : database_.query(R"(
      SELECT round, name, value FROM (
        SELECT round, name, value, row_number() OVER (PARTITION BY name ORDER BY round DESC) - 1 AS age,
               count(*) OVER (PARTITION BY name) AS points
        FROM metrics WHERE round <= (SELECT round FROM project))
      WHERE age % (1 + (points - 1) / ?) = 0 ORDER BY round)",
                                        {max_points}))
    all[row.text(1)].push_back({row.integer(0), row.text(1), row.real(2)});
  return all;
}

}  // namespace lullwork
