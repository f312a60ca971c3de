#include "core/tokenizer/merger.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// One line of the processor's cache.
struct alignas(64) CachedWord {
  uint32_t merger = 0;
  uint8_t length = 0;
  uint8_t count = 0;
  std::array<char, 26> bytes{};
  std::array<uint32_t, 8> ids{};
};

// 4 MB a thread. A word evicts whichever had its place.
constexpr size_t cached_words = 1 << 16;

// Buffers for longer words are not kept.
constexpr size_t longest_ordinary_word = 1 << 12;

struct Scratch {
  struct Links {
    uint32_t before = 0;
    uint32_t after = 0;
  };
  std::vector<Links> links;
  // A heap of rank << 32 | position, so the best and then the leftmost merge comes first.
  std::vector<uint64_t> candidates;
};

uint32_t next_serial() {
  static std::atomic<uint32_t> last = 0;
  return ++last;
}

}  // namespace

Merger::Merger(const BpeModel& model)
    : serial_(next_serial()),
      unknown_(model.unknown),
      fuse_unknown_(model.fuse_unknown),
      merges_anything_(!model.merges.empty() || model.whole_words_first),
      rules_(std::bit_ceil(2 * model.merges.size() + 1)) {
  byte_ids_.fill(none);
  for (uint32_t id = 0; id < model.spellings.size(); ++id) {
    const std::string bytes = bytes_of_spelling(model.spellings[id]).value_or("");
    if (bytes.size() == 1) byte_ids_[static_cast<uint8_t>(bytes[0])] = id;
    if (bytes.size() > 1 && model.whole_words_first) whole_words_[bytes] = id;
  }
  for (uint32_t rank = 0; rank < model.merges.size(); ++rank) {
    const Merge& merge = model.merges[rank];
    rules_[place_of(merge.left, merge.right)] = {merge.left, merge.right, rank, merge.joined};
  }
}

size_t Merger::place_of(uint32_t left, uint32_t right) const {
  const size_t mask = rules_.size() - 1;
  size_t place = ((uint64_t{left} << 24 ^ right) * 0x9E3779B97F4A7C15 >> 36) & mask;
  while (rules_[place].rank != none && (rules_[place].left != left || rules_[place].right != right)) {
    place = (place + 1) & mask;
  }
  return place;
}

void Merger::append_tokens(std::string_view word, std::vector<uint32_t>& ids) const {
  if (word.size() == 1 || !merges_anything_) return append_bytes(word, ids);
  if (word.size() > sizeof(CachedWord::bytes)) return append_uncached(word, ids);

  thread_local std::vector<CachedWord> cache(cached_words);
  CachedWord& cached = cache[std::hash<std::string_view>()(word) % cached_words];
  if (cached.merger == serial_ && word == std::string_view(cached.bytes.data(), cached.length)) {
    for (const uint32_t id : std::span(cached.ids).first(cached.count)) ids.push_back(id);
    return;
  }
  const size_t first = ids.size();
  append_uncached(word, ids);
  const std::span<const uint32_t> made = std::span(ids).subspan(first);
  if (made.size() > cached.ids.size()) return;
  cached = {serial_, static_cast<uint8_t>(word.size()), static_cast<uint8_t>(made.size())};
  std::ranges::copy(word, cached.bytes.begin());
  std::ranges::copy(made, cached.ids.begin());
}

void Merger::append_bytes(std::string_view word, std::vector<uint32_t>& ids) const {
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

void Merger::append_uncached(std::string_view word, std::vector<uint32_t>& ids) const {
  if (!whole_words_.empty()) {
    const auto whole = whole_words_.find(std::string(word));
    if (whole != whole_words_.end()) return ids.push_back(whole->second);
  }
  const size_t first = ids.size();
  append_bytes(word, ids);
  merge_from(first, ids);
}

void Merger::merge_from(size_t first, std::vector<uint32_t>& ids) const {
  const std::span<uint32_t> symbols = std::span(ids).subspan(first);
  const auto count = static_cast<uint32_t>(symbols.size());
  thread_local Scratch kept;
  Scratch passing;
  Scratch& scratch = count <= longest_ordinary_word ? kept : passing;
  std::vector<Scratch::Links>& links = scratch.links;
  std::vector<uint64_t>& candidates = scratch.candidates;

  const auto rule_at = [&](uint32_t at) {
    const bool paired = at < count && symbols[at] != none && links[at].after < count;
    return paired ? rules_[place_of(symbols[at], symbols[links[at].after])] : Rule{};
  };
  const auto offer = [&](uint32_t at) {
    const uint32_t rank = rule_at(at).rank;
    if (rank == none) return;
    candidates.push_back(uint64_t{rank} << 32 | at);
    std::ranges::push_heap(candidates, std::greater());
  };
  links.resize(count);
  for (uint32_t at = 0; at < count; ++at) links[at] = {at == 0 ? none : at - 1, at + 1};
  for (uint32_t at = 0; at < count; ++at) offer(at);

  while (!candidates.empty()) {
    std::ranges::pop_heap(candidates, std::greater());
    const uint64_t best = candidates.back();
    candidates.pop_back();
    const auto at = static_cast<uint32_t>(best);
    const Rule rule = rule_at(at);
    // An earlier merge took one of the pair.
    if (rule.rank != best >> 32) continue;
    const uint32_t absorbed = links[at].after;
    symbols[at] = rule.joined;
    symbols[absorbed] = none;
    links[at].after = links[absorbed].after;
    if (links[at].after < count) links[links[at].after].before = at;
    offer(links[at].before);
    offer(at);
  }
  ids.erase(std::remove(ids.end() - count, ids.end(), none), ids.end());
}

}  // namespace lullwork
