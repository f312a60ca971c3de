#include "core/corpus/clustering/keywords.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/base/text/text.h"

namespace lullwork::clustering {
namespace {

constexpr size_t max_keywords = 6;
constexpr size_t min_keyword_bytes = 3;
constexpr size_t max_keyword_bytes = 32;

bool is_letter(int32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MC;
}

// Chinese and Japanese have no spaces, so each pair of their characters counts as a word.
bool is_unspaced(int32_t character) { return character >= 0x3040 && character <= 0x9FFF; }

// Leaves out the first and the last word, which may be cut short.
std::set<std::string> words_in(std::string_view text) {
  std::set<std::string> words;
  std::string word;
  bool is_whole = false;
  int32_t before = 0;
  while (!text.empty()) {
    int32_t character = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character);
    text.remove_prefix(std::max<int64_t>(1, length));
    if (length < 1) {
      word.clear();
      is_whole = false;
    } else if (is_letter(character) && !is_unspaced(character)) {
      append_utf8(word, utf8proc_tolower(character));
    } else {
      if (is_unspaced(before) && is_unspaced(character) && is_letter(before) && is_letter(character)) {
        append_utf8(word, before);
        append_utf8(word, character);
      }
      if (is_whole && word.size() >= min_keyword_bytes && word.size() <= max_keyword_bytes) words.insert(word);
      word.clear();
      is_whole = true;
    }
    before = character;
  }
  return words;
}

}  // namespace

void KeywordCounter::add(int64_t cluster, std::string_view text) {
  ++texts_[cluster];
  for (const std::string& word : words_in(text)) {
    ++counts_[cluster][word];
    ++all_counts_[word];
  }
}

std::vector<std::string> KeywordCounter::of(int64_t cluster) const {
  const auto here = static_cast<double>(texts_[cluster]);
  const auto elsewhere = static_cast<double>(std::reduce(texts_.begin(), texts_.end())) - here;
  std::vector<std::pair<double, std::string>> ranked;
  for (const auto& [word, count] : counts_[cluster]) {
    const double share = static_cast<double>(count) / here;
    // The 0.01 smooths the estimate. Without it, a name that occurs twice would outrank every real topic.
    const double others_share = (static_cast<double>(all_counts_.at(word) - count) / std::max(1.0, elsewhere)) + 0.01;
    if (count >= 2 && share > others_share) ranked.emplace_back(-share * std::log(share / others_share), word);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> words;
  for (size_t i = 0; i < std::min(max_keywords, ranked.size()); ++i) words.push_back(ranked[i].second);
  return words;
}

}  // namespace lullwork::clustering
