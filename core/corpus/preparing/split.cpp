#include "core/corpus/preparing/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace lullwork::preparing {
namespace {

// The server measures all of it at the end, perhaps on a CPU.
constexpr int64_t max_held_out_tokens = 1'000'000;
// A text of this length gives its end, and a shorter one is held out whole or not at all.
constexpr int64_t long_text_tokens = 8192;
// The same for a text that is a whole file, since each file is to give its share.
constexpr int64_t long_file_tokens = 1000;
// Where the share is tiny, some long texts give an end of this length, rather than all giving a few tokens.
constexpr int64_t least_ending_tokens = 1024;
constexpr int64_t least_useful_tokens = 100;
constexpr int64_t min_conversations_to_sample = 10;
constexpr size_t max_reserves = 64;

struct StoredRecord {
  int64_t index = 0;
  size_t source = 0;
  uint64_t digest = 0;
  // The choice rests on this, which is the same for every context, and counts what the context drops too.
  int64_t whole_tokens = 0;
  Extent extent;
  bool conversation = false;
  bool held_out = false;
  bool is_whole_file = false;
};

void each_record(const TokenStore& store, const std::vector<SplitSource>& sources,
                 const std::function<void(const StoredRecord&)>& take) {
  std::array<int64_t, 2> ends{};
  StoredRecord record;
  int64_t pieces_of_record = 0;
  int64_t pieces_of_source = 0;
  store.each_piece([&](const PieceFacts& facts) {
    for (; pieces_of_source == sources.at(record.source).pieces; pieces_of_source = 0) ++record.source;
    ++pieces_of_source;
    ++pieces_of_record;
    record.whole_tokens += facts.whole_tokens;
    record.extent.count += facts.tokens;
    if (facts.continues) return;
    int64_t& end = ends[facts.conversation ? 1 : 0];
    record.extent.first = end;
    record.digest = facts.digest;
    record.conversation = facts.conversation;
    record.held_out = facts.held_out;
    record.is_whole_file = pieces_of_record == sources[record.source].pieces;
    take(record);
    end += record.extent.count;
    record = {.index = record.index + 1, .source = record.source};
    pieces_of_record = 0;
  });
}

// The longest run of false from this place on.
Extent longest_gap(const std::vector<bool>& marks, int64_t from) {
  Extent longest;
  for (int64_t first = from, i = from; i < std::ssize(marks); ++i) {
    if (marks[i]) first = i + 1;
    if (i + 1 - first > longest.count) longest = {first, i + 1 - first};
  }
  return longest;
}

// The texts or the conversations, of one source or of all.
struct Group {
  int64_t records = 0;
  int64_t tokens = 0;
  int64_t held_tokens = 0;
  // Those with the lowest digests among the records that gave nothing.
  std::vector<StoredRecord> reserves;

  void add_reserve(const StoredRecord& record) {
    if (reserves.size() == max_reserves && record.digest > reserves.back().digest) return;
    reserves.insert(std::ranges::upper_bound(reserves, record.digest, {}, &StoredRecord::digest), record);
    if (reserves.size() > max_reserves) reserves.pop_back();
  }
};

class HeldOutChooser {
 public:
  HeldOutChooser(const TokenStore& store, const TrainedRows& trained, int64_t all_tokens)
      : readers_{TokenReader(store, false), TokenReader(store, true)},
        trained_(trained),
        corpus_tokens_(all_tokens),
        all_tokens_(std::max(all_tokens, 10 * max_held_out_tokens)) {}

  // The records come source by source.
  void offer(const StoredRecord& record) {
    if (record.source != source_) end_source();
    source_ = record.source;
    Group& group = of_source_[record.conversation ? 1 : 0];
    ++group.records;
    group.tokens += record.extent.count;
    const int64_t tokens = record.whole_tokens;
    const bool is_long = !record.conversation && tokens >= (record.is_whole_file ? long_file_tokens : long_text_tokens);
    const int64_t given = is_long ? std::max(share_of(tokens), std::min(tokens / 10, least_ending_tokens)) : tokens;
    // The digest stands for a random number from 0 to 1. A smaller share thus holds out a part of a larger one.
    const double chance = static_cast<double>(tokens * max_held_out_tokens) / static_cast<double>(all_tokens_ * given);
    int64_t held = 0;
    const bool drawn = given <= share_of(tokens) || std::ldexp(static_cast<double>(record.digest), -64) < chance;
    // One record must not take most of a tiny corpus away from training.
    if (drawn && 2 * given <= corpus_tokens_) {
      held = is_long ? hold_ending(record, given) : hold_whole(record);
      trained_before_ += std::min(given, record.extent.count) - held;
    }
    group.held_tokens += held;
    if (held == 0) group.add_reserve(record);
  }

  void hold_marked(const StoredRecord& record) {
    const bool is_long = !record.conversation && record.extent.count >= long_file_tokens;
    const int64_t held = is_long ? hold_ending(record, record.extent.count) : hold_whole(record);
    trained_before_ += record.extent.count - held;
  }

  void finish() {
    end_source();
    for (Group& group : of_all_) make_up_share(group, 1);
    const Group& conversations = of_all_[1];
    if (conversations.held_tokens > 0 || conversations.records < min_conversations_to_sample) return;
    for (const StoredRecord& record : conversations.reserves) {
      if (hold_whole(record) > 0) return;
    }
  }

  // The part of the record that is held out, which may be empty.
  Extent held_part(const StoredRecord& record) const {
    const auto found = held_.find(record.index);
    return found != held_.end() ? found->second : Extent{record.extent.first, 0};
  }
  int64_t trained_before() const { return trained_before_; }

 private:
  int64_t share_of(int64_t tokens) const { return tokens * max_held_out_tokens / all_tokens_; }

  std::vector<Token> read(const StoredRecord& record, const Extent& extent) {
    std::vector<Token> tokens;
    readers_[record.conversation ? 1 : 0].append_to(tokens, extent);
    return tokens;
  }

  // These two return the number of tokens that they could hold out.
  int64_t hold_whole(const StoredRecord& record) {
    if (!trained_.empty()) {
      const std::vector<Token> tokens = read(record, record.extent);
      const bool was_trained = record.conversation ? trained_.has_conversation(tokens)
                                                   : std::ranges::count(trained_.trained_tokens(tokens), true) > 0;
      if (was_trained) return 0;
    }
    held_[record.index] = record.extent;
    return record.extent.count;
  }

  int64_t hold_ending(const StoredRecord& record, int64_t count) {
    Extent ending = {record.extent.first + record.extent.count - count, count};
    if (!trained_.empty()) {
      const int64_t lead = std::min(trained_.lead_in(), record.extent.count - count);
      const std::vector<bool> trained = trained_.trained_tokens(read(record, {ending.first - lead, lead + count}));
      const Extent gap = longest_gap(trained, lead);
      // Less than a row beside trained text may have been trained on too, in a row that this text does not complete.
      if (gap.count < count && gap.count < trained_.longest_row()) return 0;
      ending = {ending.first - lead + gap.first, gap.count};
    }
    if (ending.count > 0) held_[record.index] = ending;
    return ending.count;
  }

  // Chance can leave a group of few records with far less than its share.
  void make_up_share(Group& group, int64_t least_ending) {
    const int64_t wanted = share_of(group.tokens);
    for (const StoredRecord& record : group.reserves) {
      if (2 * group.held_tokens >= wanted) return;
      if (2 * (group.held_tokens + record.extent.count) <= 3 * wanted) group.held_tokens += hold_whole(record);
    }
    if (2 * group.held_tokens >= wanted) return;
    for (const StoredRecord& record : group.reserves) {
      const int64_t count = share_of(record.extent.count);
      if (record.conversation || count < least_ending || held_.contains(record.index)) continue;
      group.held_tokens += hold_ending(record, count);
    }
  }

  void end_source() {
    for (size_t kind = 0; kind < of_source_.size(); ++kind) {
      Group group = std::exchange(of_source_[kind], {});
      make_up_share(group, least_useful_tokens);
      of_all_[kind].records += group.records;
      of_all_[kind].tokens += group.tokens;
      of_all_[kind].held_tokens += group.held_tokens;
      for (const StoredRecord& record : group.reserves) {
        if (!held_.contains(record.index)) of_all_[kind].add_reserve(record);
      }
    }
  }

  // In each of these arrays, text comes first and conversations second.
  std::array<TokenReader, 2> readers_;
  std::array<Group, 2> of_source_;
  std::array<Group, 2> of_all_;
  const TrainedRows& trained_;
  int64_t corpus_tokens_;
  // At least ten times the most that is held out, so that the share is never above a tenth.
  int64_t all_tokens_;
  size_t source_ = 0;
  // By the record's index.
  std::map<int64_t, Extent> held_;
  int64_t trained_before_ = 0;
};

}  // namespace

void Portion::add(const Extent& extent, bool conversation) {
  if (extent.count == 0) return;
  (conversation ? conversation_tokens : text_tokens) += extent.count;
  if (!conversation && !text.empty() && text.back().first + text.back().count == extent.first) {
    text.back().count += extent.count;
  } else {
    (conversation ? conversations : text).push_back(extent);
  }
}

Portions split_corpus(const TokenStore& store, const std::vector<SplitSource>& sources, const TrainedRows& trained) {
  std::vector<SplitSource> settled = sources;
  int64_t all_tokens = 0;
  each_record(store, sources, [&](const StoredRecord& record) {
    if (record.held_out) settled[record.source].sampled = false;
    all_tokens += record.whole_tokens;
  });

  HeldOutChooser chooser(store, trained, all_tokens);
  each_record(store, sources, [&](const StoredRecord& record) {
    if (record.extent.count == 0) return;
    if (record.held_out) chooser.hold_marked(record);
    if (settled[record.source].sampled) chooser.offer(record);
  });
  chooser.finish();

  Portions portions{.trained_before = chooser.trained_before()};
  each_record(store, sources, [&](const StoredRecord& record) {
    const Extent held = chooser.held_part(record);
    portions.held_out.add(held, record.conversation);
    if (record.held_out) return;
    const auto& [first, count] = record.extent;
    portions.training.add({first, held.first - first}, record.conversation);
    portions.training.add({held.first + held.count, first + count - held.first - held.count}, record.conversation);
  });
  return portions;
}

}  // namespace lullwork::preparing
