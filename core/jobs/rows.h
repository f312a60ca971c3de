// Names rows of training data by their shard and their position in it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/hex_id.h"

namespace lullwork {

struct RowRange {
  Hash shard;
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const RowRange&) const = default;
};
using Rows = std::vector<RowRange>;

int64_t row_count(const Rows& rows);
// Appends `count` rows of `all` to `rows`, starting at position `first` and wrapping around at the end of `all`.
void append_rows(Rows& rows, const Rows& all, int64_t first, int64_t count);
struct WeightedRows {
  Rows rows;
  double weight = 1;
};
// Takes each row once. For as long as every list has rows left, the first N rows come from each in proportion to its
// weight.
Rows blend_once(const std::vector<WeightedRows>& lists);
// Returns an endless cycle in which this share of the rows is from `added`, in pieces of a multiple of `piece` rows.
// From `position` on, the cycle goes through `added` from its start, and through `earlier` from that same position.
Rows blend_from(int64_t position, const Rows& earlier, const Rows& added, double share, int64_t piece);
// Returns each shard once, in the order of first use.
std::vector<Hash> shards_of(const Rows& rows);

}  // namespace lullwork
