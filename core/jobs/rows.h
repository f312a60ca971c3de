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
// Returns each shard once, in the order of first use.
std::vector<Hash> shards_of(const Rows& rows);

}  // namespace lullwork
