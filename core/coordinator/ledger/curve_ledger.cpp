#include "core/coordinator/ledger/curve_ledger.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

std::optional<LossPoint> first_of(const std::vector<LossPoint>& points) {
  return points.empty() ? std::nullopt : std::optional(points.front());
}

}  // namespace

// In a ledger of version 1, the last point of an ended project was measured on all rows, and cannot be compared with
// the others. It ranks as the point before it does, unless it is far worse.
const char* const curve_schema = R"(
  ALTER TABLE losses ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE losses ADD COLUMN ranks_as REAL;
  CREATE INDEX losses_by_round ON losses (line, round);
  ALTER TABLE project ADD COLUMN curve_rows INTEGER;
  CREATE TABLE full_losses (round INTEGER PRIMARY KEY, tokens INTEGER NOT NULL, loss REAL NOT NULL) STRICT;
  INSERT INTO full_losses
    SELECT losses.round, losses.tokens, loss FROM losses JOIN project USING (round) WHERE ending ORDER BY id DESC LIMIT 1;
  UPDATE losses SET ranks_as = (
      SELECT iif(losses.loss > 2 * earlier.loss, losses.loss, earlier.loss) FROM losses AS earlier
      WHERE earlier.round < losses.round ORDER BY earlier.id DESC LIMIT 1)
    WHERE round IN (SELECT round FROM full_losses);
)";

std::optional<int64_t> CurveLedger::rows() const {
  return database_.query("SELECT curve_rows FROM project").at(0).optional_integer(0);
}

void CurveLedger::fix_rows(int64_t rows) {
  database_.execute("UPDATE project SET curve_rows = coalesce(curve_rows, ?)", {rows});
}

void CurveLedger::add(const Measurement& measurement) {
  const LossPoint& point = measurement.point;
  if (measurement.on_all_rows) {
    database_.execute("DELETE FROM full_losses");
    database_.execute("INSERT INTO full_losses VALUES (?, ?, ?)", {point.round, point.tokens, point.loss});
    return;
  }
  database_.execute("INSERT INTO losses (line, round, tokens, loss) VALUES (?, ?, ?, ?)",
                    {measurement.line, point.round, point.tokens, point.loss});
  database_.execute("DELETE FROM losses WHERE line = ? AND round = ? AND id < last_insert_rowid()",
                    {measurement.line, point.round});
}

void CurveLedger::rewind(const Rewind& rewind) {
  database_.execute("UPDATE losses SET undone = round > ? WHERE line = ?", {rewind.round, rewind.line});
  database_.execute("DELETE FROM full_losses WHERE round > ?", {rewind.round});
}

void CurveLedger::delete_undone() { database_.execute("DELETE FROM losses WHERE undone"); }

std::vector<LossPoint> CurveLedger::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT round, tokens, loss FROM losses WHERE line = (SELECT name FROM lines ORDER BY id LIMIT 1) AND NOT undone "
      "{}",
      clause);
  std::vector<LossPoint> points;
  for (const Row& row : database_.query(sql, values)) points.push_back({row.integer(0), row.integer(1), row.real(2)});
  return points;
}

const std::vector<LossPoint>& CurveLedger::points() {
  const Row newest = database_.query("SELECT epoch, (SELECT max(id) FROM losses) FROM project").at(0);
  const std::pair now(newest.integer(0), newest.integer(1));
  if (now == points_as_of_) return points_;
  const std::vector<LossPoint> all = select("ORDER BY round, id", {});
  const int64_t count = std::min(std::ssize(all), max_curve_points);
  points_.clear();
  for (int64_t i = 0; i < count; ++i)
    points_.push_back(all[i * (std::ssize(all) - 1) / std::max<int64_t>(1, count - 1)]);
  points_as_of_ = now;
  return points_;
}

std::vector<LossPoint> CurveLedger::latest(int64_t first_round, int64_t count) const {
  return select("AND round >= ? ORDER BY round DESC LIMIT ?", {first_round, count});
}

std::optional<LossPoint> CurveLedger::lowest(int64_t first_round) const {
  return first_of(select("AND round >= ? ORDER BY loss LIMIT 1", {first_round}));
}

std::optional<LossPoint> CurveLedger::best() const {
  return first_of(
      select("AND round IN (SELECT round FROM project UNION SELECT value FROM project, json_each(kept_rounds)) "
             "ORDER BY coalesce(ranks_as, loss), round DESC, id DESC LIMIT 1",
             {}));
}

std::optional<LossPoint> CurveLedger::full() const {
  const std::optional<Row> row = database_.first("SELECT round, tokens, loss FROM full_losses");
  return row ? std::optional(LossPoint{row->integer(0), row->integer(1), row->real(2)}) : std::nullopt;
}

std::optional<LossPoint> CurveLedger::at(int64_t round) const {
  return first_of(select("AND round = ? ORDER BY id DESC LIMIT 1", {round}));
}

}  // namespace lullwork
