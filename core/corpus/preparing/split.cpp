#include "core/corpus/preparing/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace lullwork::preparing {
namespace {

// The server evaluates on all held-out tokens at the end of a project, perhaps on a CPU.
constexpr int64_t max_held_out_tokens = 1'000'000;
// A text of at least this length has its end held out. A shorter text is held out whole or not at all.
constexpr int64_t long_text_tokens = 8192;
// This lower threshold applies to a text that is a whole file, because each file should contribute its share.
constexpr int64_t long_file_tokens = 1000;
// If the held-out fraction is tiny, a few long texts contribute an end of this length, instead of all contributing a
// few tokens.
constexpr int64_t min_suffix_tokens = 1024;
constexpr int64_t min_useful_tokens = 100;
constexpr int64_t min_conversations_to_sample = 10;
constexpr size_t max_fallbacks = 64;

struct StoredRecord {
  int64_t index = 0;
  size_t source = 0;
  uint64_t digest = 0;
  // The selection uses this length before any shortening, so that it is the same for every context.
  int64_t whole_tokens = 0;
  TokenRange range;
  bool conversation = false;
  bool held_out = false;
  bool is_whole_file = false;
};

void for_each_record(const TokenStore& store, const std::vector<SplitSource>& sources,
                     const std::function<void(const StoredRecord&)>& visit) {
  std::array<int64_t, 2> ends{};
  StoredRecord record;
  int64_t chunks_of_record = 0;
  int64_t chunks_of_source = 0;
  store.for_each_chunk([&](const ChunkInfo& info) {
    for (; chunks_of_source == sources.at(record.source).chunks; chunks_of_source = 0) ++record.source;
    ++chunks_of_source;
    ++chunks_of_record;
    record.whole_tokens += info.whole_tokens;
    record.range.count += info.tokens;
    if (info.continues) return;
    int64_t& end = ends[info.conversation ? 1 : 0];
    record.range.first = end;
    record.digest = info.digest;
    record.conversation = info.conversation;
    record.held_out = info.held_out;
    record.is_whole_file = chunks_of_record == sources[record.source].chunks;
    visit(record);
    end += record.range.count;
    record = {.index = record.index + 1, .source = record.source};
    chunks_of_record = 0;
  });
}

// Returns the longest run of false values at or after `from`.
TokenRange longest_gap(const std::vector<bool>& marks, int64_t from) {
  TokenRange longest;
  for (int64_t first = from, i = from; i < std::ssize(marks); ++i) {
    if (marks[i]) first = i + 1;
    if (i + 1 - first > longest.count) longest = {first, i + 1 - first};
  }
  return longest;
}

// Sums up either the texts or the conversations, of one source or of all sources.
struct RecordGroup {
  int64_t records = 0;
  int64_t tokens = 0;
  int64_t held_tokens = 0;
  // These records have the lowest digests among those of which nothing is held out. They are used if the group falls
  // short.
  std::vector<StoredRecord> fallbacks;

  void add_fallback(const StoredRecord& record) {
    if (fallbacks.size() == max_fallbacks && record.digest > fallbacks.back().digest) return;
    fallbacks.insert(std::ranges::upper_bound(fallbacks, record.digest, {}, &StoredRecord::digest), record);
    if (fallbacks.size() > max_fallbacks) fallbacks.pop_back();
  }
};

class HeldOutSelector {
 public:
  HeldOutSelector(const TokenStore& store, const TrainedRows& trained, int64_t all_tokens)
      : readers_{TokenReader(store, false), TokenReader(store, true)},
        trained_(trained),
        corpus_tokens_(all_tokens),
        all_tokens_(std::max(all_tokens, 10 * max_held_out_tokens)) {}

  // The records must arrive source by source.
  void consider(const StoredRecord& record) {
    if (record.source != source_) end_source();
    source_ = record.source;
    RecordGroup& group = source_groups_[record.conversation ? 1 : 0];
    ++group.records;
    group.tokens += record.range.count;
    const int64_t tokens = record.whole_tokens;
    const bool is_long = !record.conversation && tokens >= (record.is_whole_file ? long_file_tokens : long_text_tokens);
    const int64_t wanted_count =
        is_long ? std::max(share_of(tokens), std::min(tokens / 10, min_suffix_tokens)) : tokens;
    // The digest serves as a random number from 0 to 1, so a smaller fraction holds out a subset of what a larger one
    // does.
    const double probability =
        static_cast<double>(tokens * max_held_out_tokens) / static_cast<double>(all_tokens_ * wanted_count);
    int64_t held = 0;
    const bool drawn =
        wanted_count <= share_of(tokens) || std::ldexp(static_cast<double>(record.digest), -64) < probability;
    // One record must not take most of a tiny corpus away from training.
    if (drawn && 2 * wanted_count <= corpus_tokens_) {
      held = is_long ? hold_out_suffix(record, wanted_count) : hold_out_whole(record);
      trained_before_ += std::min(wanted_count, record.range.count) - held;
    }
    group.held_tokens += held;
    if (held == 0) group.add_fallback(record);
  }

  void hold_out_marked(const StoredRecord& record) {
    const bool is_long = !record.conversation && record.range.count >= long_file_tokens;
    const int64_t held = is_long ? hold_out_suffix(record, record.range.count) : hold_out_whole(record);
    trained_before_ += record.range.count - held;
  }

  void finish() {
    end_source();
    for (RecordGroup& group : corpus_groups_) top_up(group, 1);
    const RecordGroup& conversations = corpus_groups_[1];
    if (conversations.held_tokens > 0 || conversations.records < min_conversations_to_sample) return;
    for (const StoredRecord& record : conversations.fallbacks) {
      if (hold_out_whole(record) > 0) return;
    }
  }

  // Returns the part of the record that is held out, which may be empty.
  TokenRange held_part(const StoredRecord& record) const {
    const auto found = held_.find(record.index);
    return found != held_.end() ? found->second : TokenRange{record.range.first, 0};
  }
  int64_t trained_before() const { return trained_before_; }

 private:
  int64_t share_of(int64_t tokens) const { return tokens * max_held_out_tokens / all_tokens_; }

  std::vector<Token> read(const StoredRecord& record, const TokenRange& range) {
    std::vector<Token> tokens;
    readers_[record.conversation ? 1 : 0].append_to(tokens, range);
    return tokens;
  }

  // The next two functions return the number of tokens that they could hold out.
  int64_t hold_out_whole(const StoredRecord& record) {
    if (!trained_.empty()) {
      const std::vector<Token> tokens = read(record, record.range);
      const bool was_trained = record.conversation ? trained_.has_conversation(tokens)
                                                   : std::ranges::count(trained_.trained_tokens(tokens), true) > 0;
      if (was_trained) return 0;
    }
    held_[record.index] = record.range;
    return record.range.count;
  }

  int64_t hold_out_suffix(const StoredRecord& record, int64_t count) {
    TokenRange suffix = {record.range.first + record.range.count - count, count};
    if (!trained_.empty()) {
      const int64_t lookback = std::min(trained_.lookback_tokens(), record.range.count - count);
      const std::vector<bool> trained =
          trained_.trained_tokens(read(record, {suffix.first - lookback, lookback + count}));
      const TokenRange gap = longest_gap(trained, lookback);
      // A gap shorter than a row beside trained text may have been trained on too, in a row that this text does not
      // complete.
      if (gap.count < count && gap.count < trained_.longest_row()) return 0;
      suffix = {suffix.first - lookback + gap.first, gap.count};
    }
    if (suffix.count > 0) held_[record.index] = suffix;
    return suffix.count;
  }

  // Holds out more records if chance has left a small group with less than half of its share.
  void top_up(RecordGroup& group, int64_t min_suffix) {
    const int64_t wanted = share_of(group.tokens);
    for (const StoredRecord& record : group.fallbacks) {
      if (2 * group.held_tokens >= wanted) return;
      if (2 * (group.held_tokens + record.range.count) <= 3 * wanted) group.held_tokens += hold_out_whole(record);
    }
    if (2 * group.held_tokens >= wanted) return;
    for (const StoredRecord& record : group.fallbacks) {
      const int64_t count = share_of(record.range.count);
      if (record.conversation || count < min_suffix || held_.contains(record.index)) continue;
      group.held_tokens += hold_out_suffix(record, count);
    }
  }

  void end_source() {
    for (size_t kind = 0; kind < source_groups_.size(); ++kind) {
      RecordGroup group = std::exchange(source_groups_[kind], {});
      top_up(group, min_useful_tokens);
      corpus_groups_[kind].records += group.records;
      corpus_groups_[kind].tokens += group.tokens;
      corpus_groups_[kind].held_tokens += group.held_tokens;
      for (const StoredRecord& record : group.fallbacks) {
        if (!held_.contains(record.index)) corpus_groups_[kind].add_fallback(record);
      }
    }
  }

  // In each of these arrays, text comes first and conversations second.
  std::array<TokenReader, 2> readers_;
  std::array<RecordGroup, 2> source_groups_;
  std::array<RecordGroup, 2> corpus_groups_;
  const TrainedRows& trained_;
  int64_t corpus_tokens_;
  // This is at least ten times max_held_out_tokens, so that the held-out fraction is never above a tenth.
  int64_t all_tokens_;
  size_t source_ = 0;
  // The key is the record's index.
  std::map<int64_t, TokenRange> held_;
  int64_t trained_before_ = 0;
};

}  // namespace

void TokenSubset::add(const TokenRange& range, bool conversation) {
  if (range.count == 0) return;
  (conversation ? conversation_tokens : text_tokens) += range.count;
  if (!conversation && !text.empty() && text.back().first + text.back().count == range.first) {
    text.back().count += range.count;
  } else {
    (conversation ? conversations : text).push_back(range);
  }
}

SplitSubsets split_corpus(const TokenStore& store, const std::vector<SplitSource>& sources,
                          const TrainedRows& trained) {
  std::vector<SplitSource> effective_sources = sources;
  int64_t all_tokens = 0;
  for_each_record(store, sources, [&](const StoredRecord& record) {
    if (record.held_out) effective_sources[record.source].sampled = false;
    all_tokens += record.whole_tokens;
  });

  HeldOutSelector selector(store, trained, all_tokens);
  for_each_record(store, sources, [&](const StoredRecord& record) {
    if (record.range.count == 0) return;
    if (record.held_out) selector.hold_out_marked(record);
    if (effective_sources[record.source].sampled) selector.consider(record);
  });
  selector.finish();

  SplitSubsets subsets{.trained_before = selector.trained_before()};
  for_each_record(store, sources, [&](const StoredRecord& record) {
    const TokenRange held = selector.held_part(record);
    const auto add_to = [&](TokenSubset& training, TokenSubset& held_out) {
      held_out.add(held, record.conversation);
      if (record.held_out) return;
      const auto& [first, count] = record.range;
      training.add({first, held.first - first}, record.conversation);
      training.add({held.first + held.count, first + count - held.first - held.count}, record.conversation);
    };
    add_to(subsets.training, subsets.held_out);
    if (const std::optional<size_t> path = sources[record.source].path)
      add_to(subsets.by_path[*path].training, subsets.by_path[*path].held_out);
  });
  return subsets;
}

}  // namespace lullwork::preparing
