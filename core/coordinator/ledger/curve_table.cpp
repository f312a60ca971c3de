#include "core/coordinator/ledger/curve_table.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

std::optional<LossPoint> first_of(const std::vector<LossPoint>& points) {
  return points.empty() ? std::nullopt : std::optional(points.front());
}

}  // namespace

std::optional<int64_t> CurveTable::rows() const {
  return database_.query("SELECT curve_rows FROM project").at(0).optional_integer(0);
}

void CurveTable::set_rows_once(int64_t rows) {
  database_.execute("UPDATE project SET curve_rows = coalesce(curve_rows, ?)", {rows});
}

void CurveTable::add(const Measurement& measurement) {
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

void CurveTable::rewind(const Rewind& rewind) {
  database_.execute("UPDATE losses SET undone = round > ? WHERE line = ?", {rewind.round, rewind.line});
  database_.execute("DELETE FROM full_losses WHERE round > ?", {rewind.round});
}

void CurveTable::delete_undone() { database_.execute("DELETE FROM losses WHERE undone"); }

void CurveTable::disqualify_all() {
  database_.execute("UPDATE losses SET ranks_as = ?", {diverged_loss});
  database_.execute("DELETE FROM full_losses");
}

std::vector<LossPoint> CurveTable::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  const std::string sql = formatted(
      "SELECT round, tokens, loss FROM losses WHERE line = (SELECT name FROM lines ORDER BY id LIMIT 1) AND NOT undone "
      "{}",
      clause);
  std::vector<LossPoint> points;
  for (const Row& row : database_.query(sql, values)) points.push_back({row.integer(0), row.integer(1), row.real(2)});
  return points;
}

const std::vector<LossPoint>& CurveTable::points() {
  const Row newest = database_.query("SELECT epoch, (SELECT max(id) FROM losses) FROM project").at(0);
  const std::pair version(newest.integer(0), newest.integer(1));
  if (version == cached_version_) return cached_points_;
  const std::vector<LossPoint> all = select("ORDER BY round, id", {});
  const int64_t count = std::min(std::ssize(all), max_curve_points);
  cached_points_.clear();
  for (int64_t i = 0; i < count; ++i)
    cached_points_.push_back(all[i * (std::ssize(all) - 1) / std::max<int64_t>(1, count - 1)]);
  cached_version_ = version;
  return cached_points_;
}

std::vector<LossPoint> CurveTable::latest(int64_t first_round, int64_t count) const {
  return select("AND round >= ? ORDER BY round DESC LIMIT ?", {first_round, count});
}

std::optional<LossPoint> CurveTable::lowest(int64_t first_round) const {
  return first_of(select("AND round >= ? AND ranks_as IS NOT ? ORDER BY loss LIMIT 1", {first_round, diverged_loss}));
}

std::optional<LossPoint> CurveTable::best() const {
  return first_of(
      select("AND round IN (SELECT round FROM project UNION SELECT value FROM project, json_each(kept_rounds)) "
             "ORDER BY coalesce(ranks_as, loss), round DESC, id DESC LIMIT 1",
             {}));
}

std::optional<LossPoint> CurveTable::full() const {
  const std::optional<Row> row = database_.first("SELECT round, tokens, loss FROM full_losses");
  return row ? std::optional(LossPoint{row->integer(0), row->integer(1), row->real(2)}) : std::nullopt;
}

std::optional<LossPoint> CurveTable::at(int64_t round) const {
  return first_of(select("AND round = ? ORDER BY id DESC LIMIT 1", {round}));
}

}  // namespace lullwork
