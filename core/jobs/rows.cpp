#include "core/jobs/rows.h"

#include <algorithm>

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

std::vector<Hash> shards_of(const Rows& rows) {
  std::vector<Hash> shards;
  for (const RowRange& range : rows) {
    if (std::ranges::count(shards, range.shard) == 0) shards.push_back(range.shard);
  }
  return shards;
}

}  // namespace lullwork
