#include "core/tokenizer/bpe_merger.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// An entry fills exactly one CPU cache line.
struct alignas(64) CachedWord {
  uint32_t merger = 0;
  uint8_t length = 0;
  uint8_t count = 0;
  std::array<char, 26> bytes{};
  std::array<uint32_t, 8> ids{};
};

// The cache takes 4 MB for each thread. It is direct-mapped, so a word evicts the one that had its slot.
constexpr size_t cached_words = 1 << 16;

// The scratch buffers for longer words are freed after use.
constexpr size_t max_reused_buffer_tokens = 1 << 12;

struct MergeBuffers {
  struct Links {
    uint32_t previous = 0;
    uint32_t next = 0;
  };
  std::vector<Links> links;
  // This is a min-heap of `rank << 32 | position`, so the best merge comes first, and the leftmost among equals.
  std::vector<uint64_t> candidates;
};

uint32_t next_serial() {
  static std::atomic<uint32_t> last = 0;
  return ++last;
}

}  // namespace

BpeMerger::BpeMerger(const BpeModel& model)
    : serial_(next_serial()),
      unknown_(model.unknown),
      fuse_unknown_(model.fuse_unknown),
      merges_anything_(!model.merges.empty() || model.ignore_merges),
      rules_(std::bit_ceil(2 * model.merges.size() + 1)) {
  byte_ids_.fill(none);
  for (uint32_t id = 0; id < model.spellings.size(); ++id) {
    const std::string& spelling = model.spellings[id];
    if (model.byte_fallback) {
      if (const std::optional<uint8_t> byte = fallback_byte(spelling)) byte_ids_[*byte] = id;
      if (const Character first = first_character(spelling);
          first.length == spelling.size() && first.code != Character::malformed)
        character_ids_[first.code] = id;
      continue;
    }
    const std::string bytes = bytes_of_spelling(spelling).value_or("");
    if (bytes.size() == 1) byte_ids_[static_cast<uint8_t>(bytes[0])] = id;
    if (bytes.size() > 1 && model.ignore_merges) whole_words_[bytes] = id;
  }
  for (uint32_t rank = 0; rank < model.merges.size(); ++rank) {
    const Merge& merge = model.merges[rank];
    rules_[slot_of(merge.left, merge.right)] = {merge.left, merge.right, rank, merge.joined};
  }
}

size_t BpeMerger::slot_of(uint32_t left, uint32_t right) const {
  const size_t mask = rules_.size() - 1;
  size_t slot = ((uint64_t{left} << 24 ^ right) * 0x9E3779B97F4A7C15 >> 36) & mask;
  while (rules_[slot].rank != none && (rules_[slot].left != left || rules_[slot].right != right)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

void BpeMerger::append_tokens(std::string_view word, std::vector<uint32_t>& ids) const {
  if (word.size() == 1 || !merges_anything_) return append_symbols(word, ids);
  if (word.size() > sizeof(CachedWord::bytes)) return append_uncached(word, ids);

  thread_local std::vector<CachedWord> cache(cached_words);
  CachedWord& cached = cache[std::hash<std::string_view>()(word) % cached_words];
  if (cached.merger == serial_ && word == std::string_view(cached.bytes.data(), cached.length)) {
    for (const uint32_t id : std::span(cached.ids).first(cached.count)) ids.push_back(id);
    return;
  }
  const size_t first = ids.size();
  append_uncached(word, ids);
  const std::span<const uint32_t> word_ids = std::span(ids).subspan(first);
  if (word_ids.size() > cached.ids.size()) return;
  cached = {serial_, static_cast<uint8_t>(word.size()), static_cast<uint8_t>(word_ids.size())};
  std::ranges::copy(word, cached.bytes.begin());
  std::ranges::copy(word_ids, cached.ids.begin());
}

void BpeMerger::append_bytes(std::string_view word, std::vector<uint32_t>& ids) const {
  bool after_unknown = false;
  for (const char byte : word) {
    const uint32_t id = byte_ids_[static_cast<uint8_t>(byte)];
    if (id != none) {
      ids.push_back(id);
    } else if (unknown_ && !(fuse_unknown_ && after_unknown)) {
      ids.push_back(*unknown_);
    }
    after_unknown = id == none;
  }
}

void BpeMerger::append_symbols(std::string_view word, std::vector<uint32_t>& ids) const {
  if (character_ids_.empty()) return append_bytes(word, ids);
  while (!word.empty()) {
    const Character next = first_character(word);
    if (const auto found = character_ids_.find(next.code); found != character_ids_.end()) {
      ids.push_back(found->second);
    } else {
      append_bytes(word.substr(0, next.length), ids);
    }
    word.remove_prefix(next.length);
  }
}

void BpeMerger::append_uncached(std::string_view word, std::vector<uint32_t>& ids) const {
  if (!whole_words_.empty()) {
    const auto whole = whole_words_.find(std::string(word));
    if (whole != whole_words_.end()) return ids.push_back(whole->second);
  }
  const size_t first = ids.size();
  append_symbols(word, ids);
  merge_from(first, ids);
}

void BpeMerger::merge_from(size_t first, std::vector<uint32_t>& ids) const {
  const std::span<uint32_t> symbols = std::span(ids).subspan(first);
  const auto count = static_cast<uint32_t>(symbols.size());
  thread_local MergeBuffers reused;
  MergeBuffers temporary;
  MergeBuffers& buffers = count <= max_reused_buffer_tokens ? reused : temporary;
  std::vector<MergeBuffers::Links>& links = buffers.links;
  std::vector<uint64_t>& candidates = buffers.candidates;

  const auto rule_at = [&](uint32_t i) {
    const bool paired = i < count && symbols[i] != none && links[i].next < count;
    return paired ? rules_[slot_of(symbols[i], symbols[links[i].next])] : Rule{};
  };
  const auto push_candidate = [&](uint32_t i) {
    const uint32_t rank = rule_at(i).rank;
    if (rank == none) return;
    candidates.push_back(uint64_t{rank} << 32 | i);
    std::ranges::push_heap(candidates, std::greater());
  };
  links.resize(count);
  for (uint32_t i = 0; i < count; ++i) links[i] = {i == 0 ? none : i - 1, i + 1};
  for (uint32_t i = 0; i < count; ++i) push_candidate(i);

  while (!candidates.empty()) {
    std::ranges::pop_heap(candidates, std::greater());
    const uint64_t best = candidates.back();
    candidates.pop_back();
    const auto i = static_cast<uint32_t>(best);
    const Rule rule = rule_at(i);
    // The candidate is stale if an earlier merge has consumed one token of its pair.
    if (rule.rank != best >> 32) continue;
    const uint32_t absorbed = links[i].next;
    symbols[i] = rule.joined;
    symbols[absorbed] = none;
    links[i].next = links[absorbed].next;
    if (links[i].next < count) links[links[i].next].previous = i;
    push_candidate(links[i].previous);
    push_candidate(i);
  }
  ids.erase(std::remove(ids.end() - count, ids.end(), none), ids.end());
}

}  // namespace lullwork
