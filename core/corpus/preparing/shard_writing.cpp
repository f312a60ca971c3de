#include "core/corpus/preparing/shard_writing.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/corpus/preparing/ordered_work.h"
#include "core/corpus/preparing/packing.h"

namespace lullwork::preparing {
namespace {

// They mostly wait for the disk, and each may hold 60 MB, so their number does not follow the cores.
constexpr int writing_threads = 4;

// Where the tokens of a shard's rows are.
struct ShardOrder {
  struct Row {
    bool conversations = false;
    size_t extents = 0;
  };
  std::vector<Row> rows;
  std::vector<Extent> extents;
};

// Finds places in a portion's text, which is scattered over the store.
class TextRun {
 public:
  explicit TextRun(const std::vector<Extent>& extents) : extents_(extents) {
    int64_t end = 0;
    for (const Extent& extent : extents) ends_.push_back(end += extent.count);
  }

  // Fewer tokens, where the text ends.
  void add_row(int64_t start, int64_t count, ShardOrder& order) const {
    order.rows.emplace_back();
    for (size_t at = std::ranges::upper_bound(ends_, start) - ends_.begin(); at < ends_.size() && count > 0; ++at) {
      const int64_t left = ends_[at] - start;
      const int64_t taken = std::min(left, count);
      order.extents.push_back({extents_[at].first + extents_[at].count - left, taken});
      ++order.rows.back().extents;
      start += taken;
      count -= taken;
    }
  }

 private:
  const std::vector<Extent>& extents_;
  std::vector<int64_t> ends_;
};

std::string shard_bytes(const TokenStore& store, const ShardOrder& order, int64_t row_length, bool parts_stretches) {
  TokenReader text(store, false);
  TokenReader conversations(store, true);
  Shard shard{.row_length = row_length};
  shard.tokens.reserve(order.rows.size() * row_length);
  auto extent = order.extents.begin();
  for (const ShardOrder::Row& row : order.rows) {
    const size_t end = shard.tokens.size() + row_length;
    for (size_t count = 0; count < row.extents; ++count) {
      const size_t first = shard.tokens.size();
      (row.conversations ? conversations : text).append_to(shard.tokens, *extent++);
      if (parts_stretches && count > 0) shard.tokens[first] = {.id = shard.tokens[first].id, .starts_document = true};
    }
    // The padding is a document of its own, so that the last conversation ends where it really does.
    if (row.conversations && shard.tokens.size() < end) shard.tokens.push_back({.starts_document = true});
    shard.tokens.resize(end);
  }
  return encode_shard(shard);
}

// A row of text is named by its first token, and row N of the packing as -1 - N.
std::vector<int64_t> rows_of_pass(const Portion& portion, const Packing& packing, int64_t shift, int64_t context) {
  std::vector<int64_t> rows;
  rows.reserve(text_rows(portion, context) + packing.rows());
  for (int64_t start = shift; start + 1 < portion.text_tokens; start += context) rows.push_back(start);
  for (int64_t row = 0; row < packing.rows(); ++row) rows.push_back(-1 - row);
  return rows;
}

// The multiples of the golden ratio fall evenly between whole numbers, so any first part of this order is evenly
// spaced.
void spread_evenly(std::vector<int64_t>& rows) {
  constexpr uint64_t golden_fraction = 0x9E3779B97F4A7C15;
  std::vector<std::pair<uint64_t, int64_t>> keyed;
  keyed.reserve(rows.size());
  for (const int64_t row : rows) keyed.emplace_back((keyed.size() + 1) * golden_fraction, row);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, rows.begin(), &std::pair<uint64_t, int64_t>::second);
}

}  // namespace

int64_t conversation_rows(const Portion& portion, int64_t context) {
  return pack(portion.conversations, context + 1, Random(0).next()).rows();
}

int64_t text_rows(const Portion& portion, int64_t context) {
  return portion.text_tokens < 2 ? 0 : ((portion.text_tokens - 2) / context) + 1;
}

Rows write_portion(const TokenStore& store, const Portion& portion, const RowCut& cut, const ModelShape& model,
                   const BlobFolder& blobs, const CorpusWatch& watch) {
  const int64_t row_length = model.context + 1;
  const int64_t rows_per_shard = std::min(cut.rows_per_shard, max_shard_rows(row_length, model.vocabulary));
  const TextRun text(portion.text);
  Random row_order(cut.seed);
  Random packing_seeds(cut.seed);
  Rows written;
  ShardOrder filling;
  OrderedWork<RowRange> work(writing_threads);
  const auto send_shard = [&] {
    if (watch.stop.stop_requested()) throw Stopped();
    work.give([&store, &blobs, &cut, row_length, order = std::exchange(filling, {})] {
      return RowRange{blobs.add(shard_bytes(store, order, row_length, cut.for_measuring)).hash, 0,
                      std::ssize(order.rows)};
    });
    if (work.untaken() > writing_threads + 1) written.push_back(work.take());
  };

  for (int64_t pass = 0; pass < cut.passes; ++pass) {
    const Packing packing = pack(portion.conversations, row_length, packing_seeds.next());
    std::vector<int64_t> rows = rows_of_pass(portion, packing, pass * model.context / cut.passes, model.context);
    cut.for_measuring ? spread_evenly(rows) : row_order.shuffle(rows);
    for (size_t at = 0; at < rows.size(); ++at) {
      if (rows[at] >= 0) {
        text.add_row(rows[at], row_length, filling);
      } else {
        const std::span<const Extent> row = packing.row(-1 - rows[at]);
        filling.rows.push_back({true, row.size()});
        filling.extents.insert(filling.extents.end(), row.begin(), row.end());
      }
      if (std::ssize(filling.rows) < rows_per_shard) continue;
      send_shard();
      const double share_of_pass = static_cast<double>(at) / static_cast<double>(rows.size());
      watch.progress((static_cast<double>(pass) + share_of_pass) / static_cast<double>(cut.passes));
    }
  }
  if (!filling.rows.empty()) send_shard();
  while (work.untaken() > 0) written.push_back(work.take());
  watch.progress(1);
  return written;
}

}  // namespace lullwork::preparing
