#include "core/corpus/clustering/passages.h"

#include <algorithm>

namespace lullwork::clustering {

using preparing::TokenRange;
using preparing::TokenReader;
using preparing::TokenStore;
using preparing::TokenSubset;

std::vector<Passage> passages_of(const TokenStore& store, const TokenSubset& subset, int64_t longest) {
  constexpr int64_t tokens_at_once = 1 << 16;
  std::vector<Passage> passages;
  const auto add_document = [&](int64_t first, int64_t end) {
    for (int64_t left = (end - first + longest - 1) / longest; left > 0; --left) {
      passages.push_back({{first, (end - first) / left}});
      first += passages.back().range.count;
    }
  };
  TokenReader reader(store, false);
  std::vector<Token> tokens;
  for (const TokenRange& range : subset.text) {
    const int64_t end = range.first + range.count;
    int64_t document_start = range.first;
    for (int64_t first = range.first; first < end; first += tokens_at_once) {
      tokens.clear();
      reader.append_to(tokens, {first, std::min(tokens_at_once, end - first)});
      for (int64_t i = 0; i < std::ssize(tokens); ++i) {
        if (!tokens[i].starts_document) continue;
        add_document(document_start, first + i);
        document_start = first + i;
      }
    }
    add_document(document_start, end);
  }
  for (const TokenRange& range : subset.conversations) passages.push_back({range, true});
  return passages;
}

std::vector<Ids> prefixes_of(const TokenStore& store, std::span<const Passage> passages, int64_t max_tokens) {
  TokenReader text(store, false);
  TokenReader conversations(store, true);
  std::vector<Ids> prefixes;
  std::vector<Token> tokens;
  for (const auto& [range, conversation] : passages) {
    tokens.clear();
    (conversation ? conversations : text).append_to(tokens, {range.first, std::min(max_tokens, range.count)});
    Ids& ids = prefixes.emplace_back(tokens.size());
    std::ranges::transform(tokens, ids.begin(), &Token::id);
  }
  return prefixes;
}

TokenSubset subset_of(std::vector<Passage> passages) {
  std::ranges::sort(passages, {},
                    [](const Passage& passage) { return std::pair(passage.conversation, passage.range.first); });
  TokenSubset subset;
  for (const auto& [range, conversation] : passages) subset.add(range, conversation);
  return subset;
}

}  // namespace lullwork::clustering
