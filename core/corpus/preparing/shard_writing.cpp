#include "core/corpus/preparing/shard_writing.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/corpus/preparing/ordered_thread_pool.h"
#include "core/corpus/preparing/packing.h"

namespace lullwork::preparing {
namespace {

// The threads mostly wait for the disk, and each may hold 60 MB, so their number does not depend on the number of
// cores.
constexpr int writing_threads = 4;

// Says where in the store the tokens of a shard's rows are.
struct ShardLayout {
  struct Row {
    bool conversations = false;
    size_t ranges = 0;
  };
  std::vector<Row> rows;
  std::vector<TokenRange> ranges;
};

// Treats a subset's text, which is scattered over the store, as one sequence.
class ConcatenatedText {
 public:
  explicit ConcatenatedText(const std::vector<TokenRange>& ranges) : ranges_(ranges) {
    int64_t end = 0;
    for (const TokenRange& range : ranges) ends_.push_back(end += range.count);
  }

  // Adds a row of `count` tokens from `start` on, or fewer if the text ends first.
  void add_row(int64_t start, int64_t count, ShardLayout& layout) const {
    layout.rows.emplace_back();
    for (size_t i = std::ranges::upper_bound(ends_, start) - ends_.begin(); i < ends_.size() && count > 0; ++i) {
      const int64_t left = ends_[i] - start;
      const int64_t taken = std::min(left, count);
      layout.ranges.push_back({ranges_[i].first + ranges_[i].count - left, taken});
      ++layout.rows.back().ranges;
      start += taken;
      count -= taken;
    }
  }

 private:
  const std::vector<TokenRange>& ranges_;
  std::vector<int64_t> ends_;
};

std::string shard_bytes(const TokenStore& store, const ShardLayout& layout, int64_t row_length, bool separate_ranges) {
  TokenReader text(store, false);
  TokenReader conversations(store, true);
  Shard shard{.row_length = row_length};
  shard.tokens.reserve(layout.rows.size() * row_length);
  auto range = layout.ranges.begin();
  for (const ShardLayout::Row& row : layout.rows) {
    const size_t end = shard.tokens.size() + row_length;
    for (size_t count = 0; count < row.ranges; ++count) {
      const size_t first = shard.tokens.size();
      (row.conversations ? conversations : text).append_to(shard.tokens, *range++);
      if (separate_ranges && count > 0) shard.tokens[first] = {.id = shard.tokens[first].id, .starts_document = true};
    }
    // The padding is a document of its own, so that the last conversation ends where it really does.
    if (row.conversations && shard.tokens.size() < end) shard.tokens.push_back({.starts_document = true});
    shard.tokens.resize(end);
  }
  return encode_shard(shard);
}

// Lists the rows of one pass. A row of text is given as the offset of its first token, and row N of the packing as -1 -
// N.
std::vector<int64_t> rows_of_pass(const TokenSubset& subset, const Packing& packing, int64_t shift, int64_t context) {
  std::vector<int64_t> rows;
  rows.reserve(text_rows(subset, context) + packing.rows());
  for (int64_t start = shift; start + 1 < subset.text_tokens; start += context) rows.push_back(start);
  for (int64_t row = 0; row < packing.rows(); ++row) rows.push_back(-1 - row);
  return rows;
}

// Sorts the rows by the fractional parts of the multiples of the golden ratio, so that the first N are evenly spaced
// for any N.
void spread_evenly(std::vector<int64_t>& rows) {
  constexpr uint64_t golden_fraction = 0x9E3779B97F4A7C15;
  std::vector<std::pair<uint64_t, int64_t>> keyed;
  keyed.reserve(rows.size());
  for (const int64_t row : rows) keyed.emplace_back((keyed.size() + 1) * golden_fraction, row);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, rows.begin(), &std::pair<uint64_t, int64_t>::second);
}

}  // namespace

int64_t conversation_rows(const TokenSubset& subset, int64_t context) {
  return pack(subset.conversations, context + 1, Random(0).next()).rows();
}

int64_t text_rows(const TokenSubset& subset, int64_t context) {
  return subset.text_tokens < 2 ? 0 : ((subset.text_tokens - 2) / context) + 1;
}

Rows write_subset(const TokenStore& store, const TokenSubset& subset, const ShardingOptions& options,
                  const ModelShape& model, const BlobFolder& blobs, const ProgressObserver& observer) {
  const int64_t row_length = model.context + 1;
  const int64_t rows_per_shard = std::min(options.rows_per_shard, max_shard_rows(row_length, model.vocabulary));
  const ConcatenatedText text(subset.text);
  Random row_order(options.seed);
  Random packing_seeds(options.seed);
  Rows written;
  ShardLayout current;
  OrderedThreadPool<RowRange> pool(writing_threads);
  const auto send_shard = [&] {
    if (observer.stop.stop_requested()) throw Stopped();
    pool.submit([&store, &blobs, &options, row_length, layout = std::exchange(current, {})] {
      return RowRange{blobs.add(shard_bytes(store, layout, row_length, options.for_evaluation)).hash, 0,
                      std::ssize(layout.rows)};
    });
    if (pool.pending() > writing_threads + 1) written.push_back(pool.next_result());
  };

  for (int64_t pass = 0; pass < options.passes; ++pass) {
    const Packing packing = pack(subset.conversations, row_length, packing_seeds.next());
    std::vector<int64_t> rows = rows_of_pass(subset, packing, pass * model.context / options.passes, model.context);
    options.for_evaluation ? spread_evenly(rows) : row_order.shuffle(rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] >= 0) {
        text.add_row(rows[i], row_length, current);
      } else {
        const std::span<const TokenRange> row = packing.row(-1 - rows[i]);
        current.rows.push_back({true, row.size()});
        current.ranges.insert(current.ranges.end(), row.begin(), row.end());
      }
      if (std::ssize(current.rows) < rows_per_shard) continue;
      send_shard();
      const double share_of_pass = static_cast<double>(i) / static_cast<double>(rows.size());
      observer.progress((static_cast<double>(pass) + share_of_pass) / static_cast<double>(options.passes));
    }
  }
  if (!current.rows.empty()) send_shard();
  while (pool.pending() > 0) written.push_back(pool.next_result());
  observer.progress(1);
  return written;
}

}  // namespace lullwork::preparing
