// Makes records of random letters, and finds their passages again in rows of tokens.
#pragma once

#include <algorithm>
#include <set>

#include "tests/core/corpus/made_up_corpus.h"

namespace lullwork {

inline std::string short_texts(int first, int end, char first_letter = 'a', uint64_t kinds = 26) {
  std::string lines;
  for (int number = first; number < end; ++number)
    lines += text_line(random_letters(20 + (number % 90), 10'000 + number, first_letter, kinds));
  return lines;
}

inline std::string chats(int first, int end) {
  std::string lines;
  for (int number = first; number < end; ++number)
    lines += chat_line(random_letters(20, 20'000 + number), random_letters(20, 30'000 + number));
  return lines;
}

// Collects every run of 16 lower-case letters within one document. The id of a letter must be its byte.
inline std::set<std::string> passages_in(const std::vector<TokenRow>& rows) {
  std::set<std::string> passages;
  for (const TokenRow& row : rows) {
    std::string run;
    for (const Token& token : row) {
      const bool is_letter = token.id >= 'a' && token.id <= 'z';
      if (token.starts_document || !is_letter) run.clear();
      if (is_letter) run += static_cast<char>(token.id);
      if (run.size() >= 16) passages.insert(run.substr(run.size() - 16));
    }
  }
  return passages;
}

inline size_t count_shared(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::ranges::count_if(some, [&](const std::string& passage) { return others.contains(passage); });
}

}  // namespace lullwork
