// The curve tables hold the measurements of the held-out loss: the loss curve, and one measurement on all rows.
#pragma once

#include "core/methods/method.h"
#include "core/storage/database.h"

namespace lullwork {

// The queries return the curve of the line that was published first, which is the project's model.
class CurveTable {
 public:
  explicit CurveTable(Database& database) : database_(database) {}

  // Returns how many held-out rows each point is measured on. The number is fixed when the project is first served.
  std::optional<int64_t> rows() const;
  void set_rows_once(int64_t rows);

  // The loss must be finite. It replaces an earlier measurement of the same round.
  void add(const Measurement& measurement);
  void rewind(const Rewind& rewind);
  // Deletes the measurements that a rollback has set aside.
  void delete_undone();
  // The held-out rows have changed, so no round that has been measured so far can be the best until it is measured
  // anew.
  void disqualify_all();

  // A long curve is thinned evenly, and keeps its two ends.
  const std::vector<LossPoint>& points();
  // Returns the newest points from this round on, newest first.
  std::vector<LossPoint> latest(int64_t first_round, int64_t count) const;
  std::optional<LossPoint> lowest(int64_t first_round) const;
  // Returns the lowest point among the current round and the kept ones.
  std::optional<LossPoint> best() const;
  // Returns the measurement on all held-out rows.
  std::optional<LossPoint> full() const;
  std::optional<LossPoint> at(int64_t round) const;

 private:
  std::vector<LossPoint> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database& database_;
  // The thinned curve is cached. Its version is the epoch and the id of the last measurement.
  std::vector<LossPoint> cached_points_;
  std::pair<int64_t, int64_t> cached_version_;
};

}  // namespace lullwork
