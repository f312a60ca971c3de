#include "core/corpus/clustering/passages.h"

#include <algorithm>

namespace lullwork::clustering {

using namespace preparing;

std::vector<Passage> passages_of(const TokenStore& store, const Portion& portion, int64_t longest) {
  constexpr int64_t tokens_at_once = 1 << 16;
  std::vector<Passage> passages;
  const auto add_document = [&](int64_t first, int64_t end) {
    for (int64_t left = (end - first + longest - 1) / longest; left > 0; --left) {
      passages.push_back({{first, (end - first) / left}});
      first += passages.back().extent.count;
    }
  };
  TokenReader reader(store, false);
  std::vector<Token> tokens;
  for (const Extent& extent : portion.text) {
    const int64_t end = extent.first + extent.count;
    int64_t opening = extent.first;
    for (int64_t first = extent.first; first < end; first += tokens_at_once) {
      tokens.clear();
      reader.append_to(tokens, {first, std::min(tokens_at_once, end - first)});
      for (int64_t at = 0; at < std::ssize(tokens); ++at) {
        if (!tokens[at].starts_document) continue;
        add_document(opening, first + at);
        opening = first + at;
      }
    }
    add_document(opening, end);
  }
  for (const Extent& extent : portion.conversations) passages.push_back({extent, true});
  return passages;
}

std::vector<Ids> openings_of(const TokenStore& store, std::span<const Passage> passages, int64_t most) {
  TokenReader text(store, false);
  TokenReader conversations(store, true);
  std::vector<Ids> openings;
  std::vector<Token> tokens;
  for (const auto& [extent, conversation] : passages) {
    tokens.clear();
    (conversation ? conversations : text).append_to(tokens, {extent.first, std::min(most, extent.count)});
    Ids& ids = openings.emplace_back(tokens.size());
    std::ranges::transform(tokens, ids.begin(), &Token::id);
  }
  return openings;
}

Portion portion_of(std::vector<Passage> passages) {
  std::ranges::sort(passages, {},
                    [](const Passage& passage) { return std::pair(passage.conversation, passage.extent.first); });
  Portion portion;
  for (const auto& [extent, conversation] : passages) portion.add(extent, conversation);
  return portion;
}

}  // namespace lullwork::clustering
