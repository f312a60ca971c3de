#include "core/methods/schedule.h"

#include <algorithm>

namespace lullwork {

Schedule::Schedule(const Recipe& recipe, int64_t context, int64_t tokens, RoundStart start)
    : recipe_(recipe),
      context_(context),
      total_steps_(((tokens - 1) / (recipe.rows_per_step * context)) + 1),
      start_(start) {}

int64_t Schedule::steps_in(int64_t round) const { return std::min(recipe_.steps, total_steps_ - first_step_of(round)); }

std::vector<double> Schedule::rate_scales(int64_t round) const {
  const auto share = [](int64_t done, double length) {
    return std::min(1.0, static_cast<double>(done) / std::max(1.0, length));
  };
  std::vector<double> scales;
  for (int64_t step = 0; step < steps_in(round); ++step) {
    const int64_t overall = first_step_of(round) + step;
    scales.push_back(share(overall + 1, static_cast<double>(recipe_.warmup_steps)) *
                     share(total_steps_ - overall, recipe_.decay_share * static_cast<double>(total_steps_)) *
                     share(step + 1, static_cast<double>(recipe_.ramp_steps)));
  }
  return scales;
}

void append_rows(Rows& rows, const Rows& all, int64_t first, int64_t count) {
  int64_t skip = first % row_count(all);
  for (size_t at = 0; count > 0; at = (at + 1) % all.size()) {
    const RowRange& range = all[at];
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

std::vector<std::string> shards_of(const Rows& rows) {
  std::vector<std::string> shards;
  for (const RowRange& range : rows) {
    if (std::ranges::count(shards, range.shard) == 0) shards.push_back(range.shard);
  }
  return shards;
}

}  // namespace lullwork
