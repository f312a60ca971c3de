// The ledger's measurements of the held-out loss: the curve, its best point, and the measurement on all rows.
#pragma once

#include "core/methods/method.h"
#include "core/storage/database.h"

namespace lullwork {

extern const char* const curve_schema;

// The curve is that of the line which was published first.
class CurveLedger {
 public:
  explicit CurveLedger(Database& database) : database_(database) {}

  // How many held-out rows each point is measured on. It is fixed when the project is first served.
  std::optional<int64_t> rows() const;
  void fix_rows(int64_t rows);

  // The loss must be finite. It replaces an earlier measurement of the same round.
  void add(const Measurement& measurement);
  void rewind(const Rewind& rewind);
  void delete_undone();

  // A long curve is thinned evenly, and keeps its two ends.
  const std::vector<LossPoint>& points();
  // The newest points from this round on, with the newest first.
  std::vector<LossPoint> latest(int64_t first_round, int64_t count) const;
  std::optional<LossPoint> lowest(int64_t first_round) const;
  // The lowest point among the current round and the kept ones.
  std::optional<LossPoint> best() const;
  std::optional<LossPoint> full() const;
  std::optional<LossPoint> at(int64_t round) const;

 private:
  std::vector<LossPoint> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database& database_;
  // The points as of this epoch and this last measurement.
  std::vector<LossPoint> points_;
  std::pair<int64_t, int64_t> points_as_of_;
};

}  // namespace lullwork
