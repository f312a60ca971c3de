#include "core/jobs/rows.h"

#include <algorithm>
#include <cmath>

namespace lullwork {

int64_t row_count(const Rows& rows) {
  int64_t count = 0;
  for (const RowRange& range : rows) count += range.count;
  return count;
}

void append_rows(Rows& rows, const Rows& all, int64_t first, int64_t count) {
  int64_t skip = first % row_count(all);
  for (size_t i = 0; count > 0; i = (i + 1) % all.size()) {
    const RowRange& range = all[i];
    const int64_t taken = std::min(count, range.count - skip);
    if (taken > 0) {
      const bool continues = !rows.empty() && rows.back().shard == range.shard &&
                             rows.back().first + rows.back().count == range.first + skip;
      if (!continues) rows.push_back({range.shard, range.first + skip, 0});
      rows.back().count += taken;
      count -= taken;
    }
    skip = std::max<int64_t>(0, skip - range.count);
  }
}

Rows blend_once(const std::vector<WeightedRows>& lists) {
  Rows blended;
  std::vector<int64_t> taken(lists.size());
  for (int64_t total = 0;;) {
    size_t next = lists.size();
    const auto due = [&](size_t i) { return (static_cast<double>(taken[i]) + 0.5) / lists[i].weight; };
    for (size_t i = 0; i < lists.size(); ++i) {
      if (taken[i] < row_count(lists[i].rows) && (next == lists.size() || due(i) < due(next))) next = i;
    }
    if (next == lists.size()) return blended;
    // The pieces grow, so that the ranges stay few.
    const int64_t count = std::min(1 + (total / 64), row_count(lists[next].rows) - taken[next]);
    append_rows(blended, lists[next].rows, taken[next], count);
    taken[next] += count;
    total += count;
  }
}

Rows blend_from(int64_t position, const Rows& earlier, const Rows& added, double share, int64_t piece) {
  constexpr double max_pieces = 8192;
  // The cycle is long enough for every row of both lists, and for either share to be met closely.
  const double length =
      std::max({static_cast<double>(row_count(added)) / share, static_cast<double>(row_count(earlier)) / (1 - share),
                4 * static_cast<double>(piece) / std::min(share, 1 - share)});
  const int64_t count = piece * static_cast<int64_t>(std::ceil(length / max_pieces / static_cast<double>(piece)));
  Rows cycle;
  int64_t from_added = 0;
  int64_t from_earlier = 0;
  while (static_cast<double>(from_added + from_earlier) < length || from_added < row_count(added) ||
         from_earlier < row_count(earlier)) {
    const bool takes_added =
        static_cast<double>(from_added) < share * static_cast<double>(from_added + from_earlier + 1);
    append_rows(cycle, takes_added ? added : earlier, takes_added ? from_added : position + from_earlier, count);
    (takes_added ? from_added : from_earlier) += count;
  }
  const int64_t size = from_added + from_earlier;
  Rows rotated;
  append_rows(rotated, cycle, size - (position % size), size);
  return rotated;
}

std::vector<Hash> shards_of(const Rows& rows) {
  std::vector<Hash> shards;
  for (const RowRange& range : rows) {
    if (std::ranges::count(shards, range.shard) == 0) shards.push_back(range.shard);
  }
  return shards;
}

}  // namespace lullwork
