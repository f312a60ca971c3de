#include "core/corpus/preparing/shard_writing.h"

#include <algorithm>
#include <deque>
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

// Gives the rows of a subset, pass after pass.
class RowStream {
 public:
  RowStream(const TokenSubset& subset, const ShardingOptions& options, int64_t context)
      : subset_(subset),
        options_(options),
        context_(context),
        text_(subset.text),
        row_order_(options.seed),
        packing_seeds_(options.seed) {}

  bool is_at_end_of_pass() const { return next_ == rows_.size(); }
  // Returns how many passes have been made, including the fraction of the current one.
  double passes_done() const {
    return static_cast<double>(passes_ - 1) + (static_cast<double>(next_) / static_cast<double>(rows_.size()));
  }

  void begin_pass() {
    packing_ = pack(subset_.conversations, context_ + 1, packing_seeds_.next());
    const int64_t shift = passes_++ % options_.passes * context_ / options_.passes;
    rows_ = rows_of_pass(subset_, packing_, shift, context_);
    options_.for_evaluation ? spread_evenly(rows_) : row_order_.shuffle(rows_);
    next_ = 0;
  }

  void add_next_row(ShardLayout& layout) {
    const int64_t start = rows_.at(next_++);
    if (start >= 0) return text_.add_row(start, context_ + 1, layout);
    const std::span<const TokenRange> row = packing_.row(-1 - start);
    layout.rows.push_back({true, row.size()});
    layout.ranges.insert(layout.ranges.end(), row.begin(), row.end());
  }

 private:
  const TokenSubset& subset_;
  const ShardingOptions& options_;
  int64_t context_;
  ConcatenatedText text_;
  Random row_order_;
  Random packing_seeds_;
  Packing packing_;
  std::vector<int64_t> rows_;
  size_t next_ = 0;
  int64_t passes_ = 0;
};

// Gathers rows, and stores each full shard on another thread.
class ShardWriter {
 public:
  ShardWriter(const TokenStore& store, const ShardingOptions& options, const ModelShape& model, const BlobFolder& blobs,
              const ProgressObserver& observer)
      : store_(store),
        blobs_(blobs),
        observer_(observer),
        row_length_(model.context + 1),
        rows_per_shard_(std::min(options.rows_per_shard, max_shard_rows(row_length_, model.vocabulary))),
        separates_ranges_(options.for_evaluation) {}

  // `done` is the share of the whole work that this row completes.
  void add_row_of(RowStream& stream, double done) {
    stream.add_next_row(current_);
    if (std::ssize(current_.rows) < rows_per_shard_) return;
    send_shard();
    observer_.progress(done);
  }

  Rows finish() {
    if (!current_.rows.empty()) send_shard();
    while (pool_.pending() > 0) written_.push_back(pool_.next_result());
    observer_.progress(1);
    return std::move(written_);
  }

 private:
  void send_shard() {
    if (observer_.stop.stop_requested()) throw Stopped();
    pool_.submit([this, layout = std::exchange(current_, {})] {
      return RowRange{blobs_.add(shard_bytes(store_, layout, row_length_, separates_ranges_)).hash, 0,
                      std::ssize(layout.rows)};
    });
    if (pool_.pending() > writing_threads + 1) written_.push_back(pool_.next_result());
  }

  const TokenStore& store_;
  const BlobFolder& blobs_;
  const ProgressObserver& observer_;
  int64_t row_length_;
  int64_t rows_per_shard_;
  bool separates_ranges_;
  Rows written_;
  ShardLayout current_;
  // This is the last member, so that its threads end before what they use is destroyed.
  OrderedThreadPool<RowRange> pool_{writing_threads};
};

}  // namespace

int64_t conversation_rows(const TokenSubset& subset, int64_t context) {
  return pack(subset.conversations, context + 1, Random(0).next()).rows();
}

int64_t text_rows(const TokenSubset& subset, int64_t context) {
  return subset.text_tokens < 2 ? 0 : ((subset.text_tokens - 2) / context) + 1;
}

Rows write_subset(const TokenStore& store, const TokenSubset& subset, const ShardingOptions& options,
                  const ModelShape& model, const BlobFolder& blobs, const ProgressObserver& observer) {
  ShardWriter writer(store, options, model, blobs, observer);
  RowStream stream(subset, options, model.context);
  for (int64_t pass = 0; pass < options.passes; ++pass) {
    for (stream.begin_pass(); !stream.is_at_end_of_pass();)
      writer.add_row_of(stream, stream.passes_done() / static_cast<double>(options.passes));
  }
  return writer.finish();
}

Rows write_mixture(const TokenStore& store, const std::vector<WeightedSubset>& subsets, int64_t rows,
                   const ShardingOptions& options, const ModelShape& model, const BlobFolder& blobs,
                   const ProgressObserver& observer) {
  ShardWriter writer(store, options, model, blobs, observer);
  std::deque<RowStream> streams;
  // Each subset's next row is due at a time that moves on by the inverse of its weight.
  std::vector<double> due;
  for (const auto& [subset, weight] : subsets) {
    streams.emplace_back(*subset, options, model.context);
    due.push_back(0.5 / weight);
  }
  for (int64_t row = 0; row < rows; ++row) {
    const size_t next = std::ranges::min_element(due) - due.begin();
    due[next] += 1 / subsets[next].weight;
    // A shift may pass the end of a very short text, and leave that pass without a row.
    while (streams[next].is_at_end_of_pass()) streams[next].begin_pass();
    writer.add_row_of(streams[next], static_cast<double>(row) / static_cast<double>(rows));
  }
  return writer.finish();
}

}  // namespace lullwork::preparing
