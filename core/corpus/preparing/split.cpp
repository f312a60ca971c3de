#include "core/corpus/preparing/split.h"

#include <algorithm>
#include <queue>

namespace lullwork::preparing {
namespace {

// The server measures all of it at the end, perhaps on a CPU.
constexpr int64_t max_held_out_tokens = 1'000'000;
// A longer record would be too large a part of the sample.
constexpr int64_t min_sampled_records = 4;
constexpr int64_t min_conversations_to_sample = 10;

struct StoredRecord {
  uint64_t digest = 0;
  // The choice rests on this, which is the same for every context, and counts what the context drops too.
  int64_t whole_tokens = 0;
  Extent extent;
  bool conversation = false;
  bool held_out = false;
};

void each_record(const TokenStore& store, const std::function<void(const StoredRecord&)>& take) {
  std::array<int64_t, 2> ends{};
  int64_t whole_tokens = 0;
  int64_t tokens = 0;
  store.each_piece([&](const PieceFacts& facts) {
    whole_tokens += facts.whole_tokens;
    tokens += facts.tokens;
    if (facts.continues) return;
    int64_t& end = ends[facts.conversation ? 1 : 0];
    take({facts.digest, whole_tokens, {end, tokens}, facts.conversation, facts.held_out});
    end += tokens;
    whole_tokens = tokens = 0;
  });
}

Portions split_by(const TokenStore& store, const std::function<bool(const StoredRecord&)>& is_held_out) {
  Portions portions;
  each_record(store, [&](const StoredRecord& record) {
    (is_held_out(record) ? portions.held_out : portions.training).add(record.extent, record.conversation);
  });
  return portions;
}

// The records with the lowest digests, as many as stay within a number of tokens, and at least one.
class LowestDigests {
 public:
  LowestDigests(int64_t wanted_tokens, int64_t longest) : wanted_tokens_(wanted_tokens), longest_(longest) {}

  void offer(const StoredRecord& record) {
    if (record.whole_tokens <= longest_) short_tokens_ += record.whole_tokens;
    if (!holds(record)) return;
    chosen_.emplace(record.digest, record.whole_tokens);
    chosen_tokens_ += record.whole_tokens;
    for (; chosen_tokens_ > wanted_tokens_ && chosen_.size() > 1; chosen_.pop()) {
      limit_ = chosen_.top().first;
      chosen_tokens_ -= chosen_.top().second;
    }
  }

  bool holds(const StoredRecord& record) const { return record.whole_tokens <= longest_ && record.digest < limit_; }
  // In all the records that were short enough to be chosen.
  int64_t short_tokens() const { return short_tokens_; }

 private:
  int64_t wanted_tokens_;
  int64_t longest_;
  int64_t short_tokens_ = 0;
  std::priority_queue<std::pair<uint64_t, int64_t>> chosen_;
  int64_t chosen_tokens_ = 0;
  uint64_t limit_ = UINT64_MAX;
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

Portions split_by_file(const TokenStore& store) {
  return split_by(store, [](const StoredRecord& record) { return record.held_out; });
}

Portions split_off_a_tenth(const TokenStore& store) {
  int64_t text_tokens = 0;
  int64_t conversation_tokens = 0;
  int64_t conversation_count = 0;
  each_record(store, [&](const StoredRecord& record) {
    (record.conversation ? conversation_tokens : text_tokens) += record.whole_tokens;
    conversation_count += record.conversation ? 1 : 0;
  });
  const int64_t all_tokens = std::max<int64_t>(text_tokens + conversation_tokens, 1);
  const int64_t wanted = std::min(max_held_out_tokens, all_tokens / 10);
  const int64_t wanted_text = wanted * text_tokens / all_tokens;
  const int64_t wanted_conversations = wanted - wanted_text;
  // A conversation cannot be cut, so one of the usual length is never too long.
  const int64_t longest_conversation =
      conversation_count < min_conversations_to_sample
          ? 0
          : std::max(wanted_conversations / min_sampled_records, conversation_tokens / conversation_count);

  LowestDigests texts(wanted_text, wanted_text / min_sampled_records);
  LowestDigests conversations(wanted_conversations, longest_conversation);
  each_record(store, [&](const StoredRecord& record) { (record.conversation ? conversations : texts).offer(record); });
  const bool many_texts = 2 * texts.short_tokens() > text_tokens;
  Portions portions = split_by(store, [&](const StoredRecord& record) {
    return record.conversation ? conversations.holds(record) : many_texts && texts.holds(record);
  });
  if (!many_texts) {
    const int64_t end_tokens = std::min(wanted_text, portions.training.text_tokens);
    const int64_t training_tokens = portions.training.text_tokens - end_tokens;
    portions.training.text.clear();
    portions.training.text_tokens = 0;
    portions.training.add({0, training_tokens}, false);
    portions.held_out.add({training_tokens, end_tokens}, false);
  }
  return portions;
}

}  // namespace lullwork::preparing
